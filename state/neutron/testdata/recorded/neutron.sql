SET NAMES utf8mb4; SET FOREIGN_KEY_CHECKS=0;
CREATE TABLE `alembic_version` (
  `version_num` varchar(32) NOT NULL,
  PRIMARY KEY (`version_num`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `alembic_version` VALUES
('5c85685d616d'),
('ad80a9f07c5c');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `alembic_version_vpnaas` (
  `version_num` varchar(32) NOT NULL,
  PRIMARY KEY (`version_num`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `alembic_version_vpnaas` VALUES
('b18aab30fddc'),
('e50641731f1a');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `externalnetworks` (
  `network_id` varchar(36) NOT NULL,
  `is_default` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`network_id`),
  CONSTRAINT `externalnetworks_ibfk_1` FOREIGN KEY (`network_id`) REFERENCES `networks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `externalnetworks` VALUES
('71177eb8-15cd-448d-92c5-353289e2365a',0);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `ikepolicies` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `description` varchar(255) DEFAULT NULL,
  `auth_algorithm` enum('sha1','sha256','sha384','sha512','aes-xcbc','aes-cmac') NOT NULL,
  `encryption_algorithm` enum('3des','aes-128','aes-192','aes-256','aes-128-ctr','aes-192-ctr','aes-256-ctr','aes-128-ccm-8','aes-192-ccm-8','aes-256-ccm-8','aes-128-ccm-12','aes-192-ccm-12','aes-256-ccm-12','aes-128-ccm-16','aes-192-ccm-16','aes-256-ccm-16','aes-128-gcm-8','aes-192-gcm-8','aes-256-gcm-8','aes-128-gcm-12','aes-192-gcm-12','aes-256-gcm-12','aes-128-gcm-16','aes-192-gcm-16','aes-256-gcm-16') NOT NULL,
  `phase1_negotiation_mode` enum('main','aggressive') NOT NULL,
  `lifetime_units` enum('seconds','kilobytes') NOT NULL,
  `lifetime_value` int(11) NOT NULL,
  `ike_version` enum('v1','v2') NOT NULL,
  `pfs` enum('group2','group5','group14','group15','group16','group17','group18','group19','group20','group21','group22','group23','group24','group25','group26','group27','group28','group29','group30','group31') NOT NULL,
  PRIMARY KEY (`id`),
  KEY `ix_ikepolicies_project_id` (`project_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `ikepolicies` VALUES
('recorded','3ad262c1-9480-46a8-b814-ab4bc376d0dd','defaults','','sha1','aes-128','main','seconds',3600,'v1','group5'),
('recorded','73f1f62f-b342-457d-aa47-b839bb03b9eb','legacy','','sha1','3des','main','seconds',3600,'v1','group2'),
('recorded','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000','modern','','sha256','aes-256','main','seconds',3600,'v2','group14');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `ipallocations` (
  `port_id` varchar(36) DEFAULT NULL,
  `ip_address` varchar(64) NOT NULL,
  `subnet_id` varchar(36) NOT NULL,
  `network_id` varchar(36) NOT NULL,
  PRIMARY KEY (`ip_address`,`subnet_id`,`network_id`),
  KEY `network_id` (`network_id`),
  KEY `port_id` (`port_id`),
  KEY `subnet_id` (`subnet_id`),
  CONSTRAINT `ipallocations_ibfk_1` FOREIGN KEY (`network_id`) REFERENCES `networks` (`id`) ON DELETE CASCADE,
  CONSTRAINT `ipallocations_ibfk_2` FOREIGN KEY (`port_id`) REFERENCES `ports` (`id`) ON DELETE CASCADE,
  CONSTRAINT `ipallocations_ibfk_3` FOREIGN KEY (`subnet_id`) REFERENCES `subnets` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `ipallocations` VALUES
('018105ef-d5b9-463a-9e92-f50976d55496','169.254.0.2','813a04d0-d19f-42b5-8953-ea364b368b05','5a83eb6e-268c-4f65-b160-b69b47638993'),
('15e770a1-d1e4-4b76-8412-39a1ab430278','192.0.2.43','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('15e770a1-d1e4-4b76-8412-39a1ab430278','2001:db8::58','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('1673586b-8a0b-427b-85b0-9171e795fe05','192.0.2.126','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('1673586b-8a0b-427b-85b0-9171e795fe05','2001:db8::5','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('2f16a844-89ce-4b66-92f6-300a04738409','10.1.1.1','3bbb84d2-c92b-4553-81df-0025becb3e0a','ed1260a8-b47f-46d1-a6c3-aa9538eec219'),
('3320a8a0-54b6-4d80-bd08-a4a90cd5896f','169.254.0.2','761f6b93-3c50-4128-9357-755d9f8caf06','99686dae-cbe4-4da9-bda1-731e80bd55ab'),
('37bbb237-b964-4367-9281-cd6534054f24','10.3.0.1','f9eb7ac8-bb3d-424e-a03d-28413fcd602d','4bfd71e4-c72c-4cf2-a8b2-cb7ca5540bcf'),
('3f4d0a4e-8f5d-407e-9d77-d95bb8df76d9','10.5.0.1','6a14de10-ec42-40a0-8649-f859a4e2f3b1','bd4135f4-d456-422c-87f5-050d366c5df4'),
('456c3c50-f99d-4561-a630-5951a1a1f628','192.0.2.71','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('456c3c50-f99d-4561-a630-5951a1a1f628','2001:db8::42','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('48ee520b-cbe3-4a63-9d50-ace730c6af9f','192.0.2.46','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('48ee520b-cbe3-4a63-9d50-ace730c6af9f','2001:db8::30','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('576faf84-cf5a-46ac-957f-3ec2588fe29e','10.1.0.1','4ab189a0-2afa-4962-9a65-f71bfadf4d56','ed1260a8-b47f-46d1-a6c3-aa9538eec219'),
('64c260e2-f625-4add-98cb-eb5d52644a83','192.0.2.147','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('64c260e2-f625-4add-98cb-eb5d52644a83','2001:db8::24','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('6a3d3141-bbf3-47df-9237-c3df71fe309b','192.0.2.161','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('6a3d3141-bbf3-47df-9237-c3df71fe309b','2001:db8::b4','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('728564fe-1207-4a88-aad2-6df43d298cae','169.254.0.1','813a04d0-d19f-42b5-8953-ea364b368b05','5a83eb6e-268c-4f65-b160-b69b47638993'),
('7925dd83-f3a4-433f-b241-75a8615540f0','169.254.0.2','0f7dff4f-3597-4c49-9d73-f476245f94a3','e486a494-c56a-4475-8fc6-ba7605b7aa24'),
('927107b3-6702-4645-8a23-88a541cced5c','169.254.0.1','08791e12-7a70-4769-ae07-7111c13cfdd7','6fa97ccc-b4e1-4613-b724-316f8eb2c7ee'),
('aad604e3-68aa-4bd9-9293-70308c89bcda','192.0.2.98','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('aad604e3-68aa-4bd9-9293-70308c89bcda','2001:db8::2b','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('b1a73dc4-6aa6-424e-8b79-ae3a3b8abffc','192.0.2.144','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('b1a73dc4-6aa6-424e-8b79-ae3a3b8abffc','2001:db8::87','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('be184212-2056-4894-8c81-704a0a64f12e','169.254.0.2','56bac532-8ac0-4804-b046-e146a65a4c0d','f647b37b-f3d2-4205-a8f9-4436be230335'),
('c9603dff-f5f7-42bc-8bba-571cb70e0246','10.2.0.1','eb409485-ca9a-4adb-a706-f131f81bf8bc','37e095a0-ba5b-4faa-a824-99a963c677ea'),
('d1144281-fd7b-4d13-853d-1d32495ab705','192.0.2.76','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('d1144281-fd7b-4d13-853d-1d32495ab705','2001:db8::75','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('d5347c81-4601-46e7-a33b-6a87e0dd3d76','169.254.0.1','761f6b93-3c50-4128-9357-755d9f8caf06','99686dae-cbe4-4da9-bda1-731e80bd55ab'),
('d5436b28-f785-4a42-b8a5-dd9069fd6b53','192.0.2.79','c423aca7-7db2-4fe0-a978-2bd349d5ae19','71177eb8-15cd-448d-92c5-353289e2365a'),
('d5436b28-f785-4a42-b8a5-dd9069fd6b53','2001:db8::bf','45d8d49f-81cc-4545-8915-62a7ce25c662','71177eb8-15cd-448d-92c5-353289e2365a'),
('d8908e70-b95f-4f66-b3ea-316769d1745e','169.254.0.1','56bac532-8ac0-4804-b046-e146a65a4c0d','f647b37b-f3d2-4205-a8f9-4436be230335'),
('e09e1b6c-81e6-4222-8ced-db5fae8460ce','169.254.0.1','0f7dff4f-3597-4c49-9d73-f476245f94a3','e486a494-c56a-4475-8fc6-ba7605b7aa24'),
('ee3afa87-bf44-476f-9b44-87d373d5decc','169.254.0.2','08791e12-7a70-4769-ae07-7111c13cfdd7','6fa97ccc-b4e1-4613-b724-316f8eb2c7ee'),
('ef5db893-7765-4533-aa13-f19f9a5b3754','10.1.2.1','9a3fee91-52c8-4e57-963d-739673db28a1','ed1260a8-b47f-46d1-a6c3-aa9538eec219'),
('faf9882f-a74a-40be-89c3-b7bb700a4628','10.4.0.1','c1a28b79-59e6-41ed-9a10-2ceb19a3434b','17feb530-0f86-4123-8743-1d356ed66459');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `ipsec_site_connections` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `description` varchar(255) DEFAULT NULL,
  `peer_address` varchar(255) NOT NULL,
  `peer_id` varchar(255) NOT NULL,
  `route_mode` varchar(8) NOT NULL,
  `mtu` int(11) NOT NULL,
  `initiator` enum('bi-directional','response-only') NOT NULL,
  `auth_mode` varchar(16) NOT NULL,
  `psk` varchar(255) NOT NULL,
  `dpd_action` enum('hold','clear','restart','disabled','restart-by-peer') NOT NULL,
  `dpd_interval` int(11) NOT NULL,
  `dpd_timeout` int(11) NOT NULL,
  `status` varchar(16) NOT NULL,
  `admin_state_up` tinyint(1) NOT NULL,
  `vpnservice_id` varchar(36) NOT NULL,
  `ipsecpolicy_id` varchar(36) NOT NULL,
  `ikepolicy_id` varchar(36) NOT NULL,
  `local_ep_group_id` varchar(36) DEFAULT NULL,
  `peer_ep_group_id` varchar(36) DEFAULT NULL,
  `local_id` varchar(255) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `vpnservice_id` (`vpnservice_id`),
  KEY `ipsecpolicy_id` (`ipsecpolicy_id`),
  KEY `ikepolicy_id` (`ikepolicy_id`),
  KEY `local_ep_group_id` (`local_ep_group_id`),
  KEY `peer_ep_group_id` (`peer_ep_group_id`),
  KEY `ix_ipsec_site_connections_project_id` (`project_id`),
  CONSTRAINT `ipsec_site_connections_ibfk_1` FOREIGN KEY (`vpnservice_id`) REFERENCES `vpnservices` (`id`),
  CONSTRAINT `ipsec_site_connections_ibfk_2` FOREIGN KEY (`ipsecpolicy_id`) REFERENCES `ipsecpolicies` (`id`),
  CONSTRAINT `ipsec_site_connections_ibfk_3` FOREIGN KEY (`ikepolicy_id`) REFERENCES `ikepolicies` (`id`),
  CONSTRAINT `ipsec_site_connections_ibfk_4` FOREIGN KEY (`local_ep_group_id`) REFERENCES `vpn_endpoint_groups` (`id`),
  CONSTRAINT `ipsec_site_connections_ibfk_5` FOREIGN KEY (`peer_ep_group_id`) REFERENCES `vpn_endpoint_groups` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `ipsec_site_connections` VALUES
('recorded','08660ad0-f491-4a5b-b3b6-50206794025d','plain','','192.0.2.200','192.0.2.200','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','2726bfc9-dee9-4141-bff0-6b2271841c5b','ipv6-peer','','2001:db8::200','2001:db8::200','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','2b36d1f3-fa45-4f36-9afc-89c731848b9b','unscheduled','','192.0.2.225','192.0.2.225','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'0490c66e-22e6-4f4e-b767-53d9bd72b470','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','471d8512-2a20-4ce5-a284-eb4ffb3e5ab4','disabled','','192.0.2.204','192.0.2.204','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',0,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','4fc6905e-e4a3-4cbe-b8e4-71e1ded82362','single','','192.0.2.222','192.0.2.222','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'56350144-036f-49ee-965f-cac68806a41f','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','617fe7e9-49b4-4928-8a5d-7cb6c42bdb2e','host-bits','','192.0.2.207','192.0.2.207','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','7a71560a-be13-432d-9d54-f1ec85c1ac4a','ah-esp','','192.0.2.206','192.0.2.206','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','73116867-a875-4f58-9c11-0193aaf42b91','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','7c7185c5-ed75-4026-bd05-e10eb08975c3','response-only','','192.0.2.205','192.0.2.205','static',1400,'response-only','psk','recorded-key','clear',10,40,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','7db1dea8-9a51-4db7-8731-b36a4fe34bec','defaults','','192.0.2.201','192.0.2.201','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','a48a79c5-7223-42ef-92c6-4ce56e08ca2d','3ad262c1-9480-46a8-b814-ab4bc376d0dd',NULL,NULL,''),
('recorded','841ac66f-bbf4-4535-a16e-d23ac9cf1e50','legacy','','192.0.2.203','192.0.2.203','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','c7c93541-240a-48ca-9ce6-dd492c4f7d5f','73f1f62f-b342-457d-aa47-b839bb03b9eb',NULL,NULL,''),
('recorded','92673674-9d11-403d-bcd2-8821bd606369','Zürich 東京','','192.0.2.208','192.0.2.208','static',1500,'bi-directional','psk','clé \"secrète\" 鍵','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','a0fa5e0a-9e35-4e70-9339-d4ecc40a5bc7','groups','','192.0.2.210','192.0.2.210','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c4f0fb5f-e89c-4a43-b173-162a0830c1e1','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000','1d6a625a-396b-422f-96f9-83b6bd2c4443','fbf43ba9-ddef-4824-bc06-16c68f3fa99d',''),
('recorded','cf9a5df6-8cb3-41d1-899a-26e9634c5dc5','elsewhere','','192.0.2.224','192.0.2.224','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'45ce1f46-736f-4a0c-8442-569d7c86bf0e','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,''),
('recorded','e233274f-bd22-47e2-ad19-c917fe9fbedc','names','','192.0.2.202','peer.example.com','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','3b27e710-3b8a-4a01-bef4-11708725a4cb','cf57d40a-96c2-49cf-b4b5-9a8c3ba9d000',NULL,NULL,'192.0.2.99');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `ipsecpeercidrs` (
  `cidr` varchar(32) NOT NULL,
  `ipsec_site_connection_id` varchar(36) NOT NULL,
  PRIMARY KEY (`cidr`,`ipsec_site_connection_id`),
  KEY `ipsec_site_connection_id` (`ipsec_site_connection_id`),
  CONSTRAINT `ipsecpeercidrs_ibfk_1` FOREIGN KEY (`ipsec_site_connection_id`) REFERENCES `ipsec_site_connections` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `ipsecpeercidrs` VALUES
('10.200.0.0/24','08660ad0-f491-4a5b-b3b6-50206794025d'),
('10.209.0.0/24','2726bfc9-dee9-4141-bff0-6b2271841c5b'),
('10.225.0.0/24','2b36d1f3-fa45-4f36-9afc-89c731848b9b'),
('10.204.0.0/24','471d8512-2a20-4ce5-a284-eb4ffb3e5ab4'),
('10.222.0.0/24','4fc6905e-e4a3-4cbe-b8e4-71e1ded82362'),
('10.207.0.5/24','617fe7e9-49b4-4928-8a5d-7cb6c42bdb2e'),
('10.206.0.0/24','7a71560a-be13-432d-9d54-f1ec85c1ac4a'),
('10.205.0.0/24','7c7185c5-ed75-4026-bd05-e10eb08975c3'),
('10.201.0.0/24','7db1dea8-9a51-4db7-8731-b36a4fe34bec'),
('10.203.0.0/24','841ac66f-bbf4-4535-a16e-d23ac9cf1e50'),
('10.208.0.0/24','92673674-9d11-403d-bcd2-8821bd606369'),
('10.224.0.0/24','cf9a5df6-8cb3-41d1-899a-26e9634c5dc5'),
('10.202.0.0/24','e233274f-bd22-47e2-ad19-c917fe9fbedc');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `ipsecpolicies` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `description` varchar(255) DEFAULT NULL,
  `transform_protocol` enum('esp','ah','ah-esp') NOT NULL,
  `auth_algorithm` enum('sha1','sha256','sha384','sha512','aes-xcbc','aes-cmac') NOT NULL,
  `encryption_algorithm` enum('3des','aes-128','aes-192','aes-256','aes-128-ctr','aes-192-ctr','aes-256-ctr','aes-128-ccm-8','aes-192-ccm-8','aes-256-ccm-8','aes-128-ccm-12','aes-192-ccm-12','aes-256-ccm-12','aes-128-ccm-16','aes-192-ccm-16','aes-256-ccm-16','aes-128-gcm-8','aes-192-gcm-8','aes-256-gcm-8','aes-128-gcm-12','aes-192-gcm-12','aes-256-gcm-12','aes-128-gcm-16','aes-192-gcm-16','aes-256-gcm-16') NOT NULL,
  `encapsulation_mode` enum('tunnel','transport') NOT NULL,
  `lifetime_units` enum('seconds','kilobytes') NOT NULL,
  `lifetime_value` int(11) NOT NULL,
  `pfs` enum('group2','group5','group14','group15','group16','group17','group18','group19','group20','group21','group22','group23','group24','group25','group26','group27','group28','group29','group30','group31') NOT NULL,
  PRIMARY KEY (`id`),
  KEY `ix_ipsecpolicies_project_id` (`project_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `ipsecpolicies` VALUES
('recorded','3b27e710-3b8a-4a01-bef4-11708725a4cb','modern','','esp','sha256','aes-256','tunnel','seconds',3600,'group14'),
('recorded','73116867-a875-4f58-9c11-0193aaf42b91','ah-esp','','ah-esp','sha256','aes-256','tunnel','seconds',3600,'group14'),
('recorded','a48a79c5-7223-42ef-92c6-4ce56e08ca2d','defaults','','esp','sha1','aes-128','tunnel','seconds',3600,'group5'),
('recorded','c7c93541-240a-48ca-9ce6-dd492c4f7d5f','legacy','','esp','sha1','3des','tunnel','seconds',3600,'group2');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `ml2_port_bindings` (
  `port_id` varchar(36) NOT NULL,
  `host` varchar(255) NOT NULL DEFAULT '',
  `vif_type` varchar(64) NOT NULL,
  `vnic_type` varchar(64) NOT NULL DEFAULT 'normal',
  `profile` varchar(4095) NOT NULL DEFAULT '',
  `vif_details` varchar(4095) NOT NULL DEFAULT '',
  `status` varchar(16) NOT NULL DEFAULT 'ACTIVE',
  PRIMARY KEY (`port_id`,`host`),
  CONSTRAINT `ml2_port_bindings_ibfk_1` FOREIGN KEY (`port_id`) REFERENCES `ports` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `ml2_port_bindings` VALUES
('018105ef-d5b9-463a-9e92-f50976d55496','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('0ae4804c-4b32-46f1-abd1-57169e709c82','','unbound','normal','','','ACTIVE'),
('1567f298-7758-4b58-9b83-c2d0a444c9f8','','unbound','normal','','','ACTIVE'),
('15e770a1-d1e4-4b76-8412-39a1ab430278','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('1673586b-8a0b-427b-85b0-9171e795fe05','other','binding_failed','normal','','','ACTIVE'),
('2f16a844-89ce-4b66-92f6-300a04738409','','unbound','normal','','','ACTIVE'),
('3320a8a0-54b6-4d80-bd08-a4a90cd5896f','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('3554cfee-2b0b-4536-bd55-13b5a7112d8f','','unbound','normal','','','ACTIVE'),
('37bbb237-b964-4367-9281-cd6534054f24','','unbound','normal','','','ACTIVE'),
('3f4d0a4e-8f5d-407e-9d77-d95bb8df76d9','','unbound','normal','','','ACTIVE'),
('456c3c50-f99d-4561-a630-5951a1a1f628','','unbound','normal','','','ACTIVE'),
('47448b6c-04e4-4b38-ba73-2d98546982af','','unbound','normal','','','ACTIVE'),
('48ee520b-cbe3-4a63-9d50-ace730c6af9f','other','binding_failed','normal','','','ACTIVE'),
('576faf84-cf5a-46ac-957f-3ec2588fe29e','','unbound','normal','','','ACTIVE'),
('5b57ebd3-b155-4759-8852-2fb34a423e83','','unbound','normal','','','ACTIVE'),
('60cab233-5476-41c3-836d-2b83194a6ab4','','unbound','normal','','','ACTIVE'),
('64c260e2-f625-4add-98cb-eb5d52644a83','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('65987b4b-afa3-4660-b5c4-680652b0fa1e','','unbound','normal','','','ACTIVE'),
('6a3d3141-bbf3-47df-9237-c3df71fe309b','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('728564fe-1207-4a88-aad2-6df43d298cae','','unbound','normal','','','ACTIVE'),
('7925dd83-f3a4-433f-b241-75a8615540f0','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('8fdbe157-9fb3-4d61-8159-ac1e05d6fb59','','unbound','normal','','','ACTIVE'),
('927107b3-6702-4645-8a23-88a541cced5c','','unbound','normal','','','ACTIVE'),
('9d84e3c8-9909-44a7-8cf5-e6752c5ad81e','','unbound','normal','','','ACTIVE'),
('a8f1cbad-5313-466a-acd9-8ec0950724bc','','unbound','normal','','','ACTIVE'),
('aad604e3-68aa-4bd9-9293-70308c89bcda','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('b1a73dc4-6aa6-424e-8b79-ae3a3b8abffc','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('be184212-2056-4894-8c81-704a0a64f12e','other','binding_failed','normal','','','ACTIVE'),
('c9603dff-f5f7-42bc-8bba-571cb70e0246','','unbound','normal','','','ACTIVE'),
('d1144281-fd7b-4d13-853d-1d32495ab705','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('d5347c81-4601-46e7-a33b-6a87e0dd3d76','','unbound','normal','','','ACTIVE'),
('d5436b28-f785-4a42-b8a5-dd9069fd6b53','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('d8908e70-b95f-4f66-b3ea-316769d1745e','','unbound','normal','','','ACTIVE'),
('e09e1b6c-81e6-4222-8ced-db5fae8460ce','','unbound','normal','','','ACTIVE'),
('e65cac85-ed07-4f62-9e79-aa42e135114f','','unbound','normal','','','ACTIVE'),
('ee3afa87-bf44-476f-9b44-87d373d5decc','other','binding_failed','normal','','','ACTIVE'),
('ef5db893-7765-4533-aa13-f19f9a5b3754','','unbound','normal','','','ACTIVE'),
('faf9882f-a74a-40be-89c3-b7bb700a4628','','unbound','normal','','','ACTIVE');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `networks` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `status` varchar(16) DEFAULT NULL,
  `admin_state_up` tinyint(1) DEFAULT NULL,
  `vlan_transparent` tinyint(1) DEFAULT NULL,
  `standard_attr_id` bigint(20) NOT NULL,
  `availability_zone_hints` varchar(255) DEFAULT NULL,
  `mtu` int(11) NOT NULL DEFAULT 1500,
  `qinq` tinyint(1) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `uniq_networks0standard_attr_id` (`standard_attr_id`),
  KEY `ix_networks_project_id` (`project_id`),
  CONSTRAINT `networks_ibfk_1` FOREIGN KEY (`standard_attr_id`) REFERENCES `standardattributes` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `networks` VALUES
('recorded','17feb530-0f86-4123-8743-1d356ed66459','router-4','ACTIVE',1,NULL,63,NULL,1442,NULL),
('recorded','37e095a0-ba5b-4faa-a824-99a963c677ea','router-2','ACTIVE',1,NULL,35,NULL,1442,NULL),
('recorded','4bfd71e4-c72c-4cf2-a8b2-cb7ca5540bcf','router-3','ACTIVE',1,NULL,49,NULL,1442,NULL),
('','5a83eb6e-268c-4f65-b160-b69b47638993','vpn-transit-network-712c13f9-4f54-429b-b9ed-1447abd07ec7','ACTIVE',1,NULL,55,NULL,1442,NULL),
('','6fa97ccc-b4e1-4613-b724-316f8eb2c7ee','vpn-transit-network-516238e7-a211-4814-9f8c-8e30b6ad185f','ACTIVE',1,NULL,83,NULL,1442,NULL),
('recorded','71177eb8-15cd-448d-92c5-353289e2365a','public','ACTIVE',1,NULL,10,NULL,1500,NULL),
('','99686dae-cbe4-4da9-bda1-731e80bd55ab','vpn-transit-network-6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','ACTIVE',1,NULL,27,NULL,1442,NULL),
('recorded','bd4135f4-d456-422c-87f5-050d366c5df4','router-5','ACTIVE',1,NULL,77,NULL,1442,NULL),
('','e486a494-c56a-4475-8fc6-ba7605b7aa24','vpn-transit-network-fc8dc797-8abe-4b30-bd52-33245f0368e7','ACTIVE',1,NULL,41,NULL,1442,NULL),
('recorded','ed1260a8-b47f-46d1-a6c3-aa9538eec219','router-1','ACTIVE',1,NULL,17,NULL,1442,NULL),
('','f647b37b-f3d2-4205-a8f9-4436be230335','vpn-transit-network-43740687-15b2-4035-91e6-913105d16eb0','ACTIVE',1,NULL,69,NULL,1442,NULL);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `routerports` (
  `router_id` varchar(36) NOT NULL,
  `port_id` varchar(36) NOT NULL,
  `port_type` varchar(255) DEFAULT NULL,
  PRIMARY KEY (`router_id`,`port_id`),
  UNIQUE KEY `uniq_routerports0port_id` (`port_id`),
  CONSTRAINT `routerports_ibfk_1` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`) ON DELETE CASCADE,
  CONSTRAINT `routerports_ibfk_2` FOREIGN KEY (`port_id`) REFERENCES `ports` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `routerports` VALUES
('43740687-15b2-4035-91e6-913105d16eb0','aad604e3-68aa-4bd9-9293-70308c89bcda','network:router_gateway'),
('43740687-15b2-4035-91e6-913105d16eb0','d8908e70-b95f-4f66-b3ea-316769d1745e','network:router_interface'),
('43740687-15b2-4035-91e6-913105d16eb0','faf9882f-a74a-40be-89c3-b7bb700a4628','network:router_interface'),
('516238e7-a211-4814-9f8c-8e30b6ad185f','3f4d0a4e-8f5d-407e-9d77-d95bb8df76d9','network:router_interface'),
('516238e7-a211-4814-9f8c-8e30b6ad185f','927107b3-6702-4645-8a23-88a541cced5c','network:router_interface'),
('516238e7-a211-4814-9f8c-8e30b6ad185f','b1a73dc4-6aa6-424e-8b79-ae3a3b8abffc','network:router_gateway'),
('6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','2f16a844-89ce-4b66-92f6-300a04738409','network:router_interface'),
('6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','456c3c50-f99d-4561-a630-5951a1a1f628','network:router_gateway'),
('6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','576faf84-cf5a-46ac-957f-3ec2588fe29e','network:router_interface'),
('6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','d5347c81-4601-46e7-a33b-6a87e0dd3d76','network:router_interface'),
('6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','ef5db893-7765-4533-aa13-f19f9a5b3754','network:router_interface'),
('712c13f9-4f54-429b-b9ed-1447abd07ec7','37bbb237-b964-4367-9281-cd6534054f24','network:router_interface'),
('712c13f9-4f54-429b-b9ed-1447abd07ec7','728564fe-1207-4a88-aad2-6df43d298cae','network:router_interface'),
('712c13f9-4f54-429b-b9ed-1447abd07ec7','d5436b28-f785-4a42-b8a5-dd9069fd6b53','network:router_gateway'),
('fc8dc797-8abe-4b30-bd52-33245f0368e7','64c260e2-f625-4add-98cb-eb5d52644a83','network:router_gateway'),
('fc8dc797-8abe-4b30-bd52-33245f0368e7','c9603dff-f5f7-42bc-8bba-571cb70e0246','network:router_interface'),
('fc8dc797-8abe-4b30-bd52-33245f0368e7','e09e1b6c-81e6-4222-8ced-db5fae8460ce','network:router_interface');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `routerroutes` (
  `destination` varchar(64) NOT NULL,
  `nexthop` varchar(64) NOT NULL,
  `router_id` varchar(36) NOT NULL,
  PRIMARY KEY (`destination`,`nexthop`,`router_id`),
  KEY `router_id` (`router_id`),
  CONSTRAINT `routerroutes_ibfk_1` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `routerroutes` VALUES
('10.224.0.0/24','169.254.0.2','43740687-15b2-4035-91e6-913105d16eb0'),
('10.225.0.0/24','169.254.0.2','516238e7-a211-4814-9f8c-8e30b6ad185f'),
('10.200.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.201.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.202.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.203.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.204.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.205.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.206.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.207.0.5/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.208.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.209.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.210.0.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.210.1.0/24','169.254.0.2','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90'),
('10.222.0.0/24','169.254.0.2','fc8dc797-8abe-4b30-bd52-33245f0368e7');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `routers` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `status` varchar(16) DEFAULT NULL,
  `admin_state_up` tinyint(1) DEFAULT NULL,
  `gw_port_id` varchar(36) DEFAULT NULL,
  `enable_snat` tinyint(1) NOT NULL DEFAULT 1,
  `standard_attr_id` bigint(20) NOT NULL,
  `flavor_id` varchar(36) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `uniq_routers0standard_attr_id` (`standard_attr_id`),
  KEY `gw_port_id` (`gw_port_id`),
  KEY `flavor_id` (`flavor_id`),
  KEY `ix_routers_project_id` (`project_id`),
  CONSTRAINT `routers_ibfk_1` FOREIGN KEY (`gw_port_id`) REFERENCES `ports` (`id`),
  CONSTRAINT `routers_ibfk_2` FOREIGN KEY (`standard_attr_id`) REFERENCES `standardattributes` (`id`) ON DELETE CASCADE,
  CONSTRAINT `routers_ibfk_3` FOREIGN KEY (`flavor_id`) REFERENCES `flavors` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `routers` VALUES
('recorded','43740687-15b2-4035-91e6-913105d16eb0','router-4','ACTIVE',1,'aad604e3-68aa-4bd9-9293-70308c89bcda',1,61,NULL),
('recorded','516238e7-a211-4814-9f8c-8e30b6ad185f','router-5','ACTIVE',1,'b1a73dc4-6aa6-424e-8b79-ae3a3b8abffc',1,75,NULL),
('recorded','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','router-1','ACTIVE',1,'456c3c50-f99d-4561-a630-5951a1a1f628',1,15,NULL),
('recorded','712c13f9-4f54-429b-b9ed-1447abd07ec7','router-3','ACTIVE',1,'d5436b28-f785-4a42-b8a5-dd9069fd6b53',1,47,NULL),
('recorded','fc8dc797-8abe-4b30-bd52-33245f0368e7','router-2','ACTIVE',1,'64c260e2-f625-4add-98cb-eb5d52644a83',1,33,NULL);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `routervpnagentbindings` (
  `router_id` varchar(36) NOT NULL,
  `vpn_agent_id` varchar(36) NOT NULL,
  PRIMARY KEY (`router_id`,`vpn_agent_id`),
  UNIQUE KEY `router_id` (`router_id`),
  CONSTRAINT `routervpnagentbindings_ibfk_1` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `routervpnagentbindings` VALUES
('43740687-15b2-4035-91e6-913105d16eb0','c4593c7c-0759-5817-a58c-bfbc090ae5b7'),
('6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4'),
('712c13f9-4f54-429b-b9ed-1447abd07ec7','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4'),
('fc8dc797-8abe-4b30-bd52-33245f0368e7','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `subnets` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `network_id` varchar(36) NOT NULL,
  `ip_version` int(11) NOT NULL,
  `cidr` varchar(64) NOT NULL,
  `gateway_ip` varchar(64) DEFAULT NULL,
  `enable_dhcp` tinyint(1) DEFAULT NULL,
  `ipv6_ra_mode` enum('slaac','dhcpv6-stateful','dhcpv6-stateless') DEFAULT NULL,
  `ipv6_address_mode` enum('slaac','dhcpv6-stateful','dhcpv6-stateless') DEFAULT NULL,
  `subnetpool_id` varchar(36) DEFAULT NULL,
  `standard_attr_id` bigint(20) NOT NULL,
  `segment_id` varchar(36) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `uniq_subnets0standard_attr_id` (`standard_attr_id`),
  KEY `network_id` (`network_id`),
  KEY `ix_subnets_subnetpool_id` (`subnetpool_id`),
  KEY `segment_id` (`segment_id`),
  KEY `ix_subnets_project_id` (`project_id`),
  CONSTRAINT `subnets_ibfk_1` FOREIGN KEY (`network_id`) REFERENCES `networks` (`id`),
  CONSTRAINT `subnets_ibfk_2` FOREIGN KEY (`standard_attr_id`) REFERENCES `standardattributes` (`id`) ON DELETE CASCADE,
  CONSTRAINT `subnets_ibfk_3` FOREIGN KEY (`segment_id`) REFERENCES `networksegments` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `subnets` VALUES
('recorded','08791e12-7a70-4769-ae07-7111c13cfdd7','vpn-transit-subnet-516238e7-a211-4814-9f8c-8e30b6ad185f','6fa97ccc-b4e1-4613-b724-316f8eb2c7ee',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,86,NULL),
('recorded','0f7dff4f-3597-4c49-9d73-f476245f94a3','vpn-transit-subnet-fc8dc797-8abe-4b30-bd52-33245f0368e7','e486a494-c56a-4475-8fc6-ba7605b7aa24',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,44,NULL),
('recorded','3bbb84d2-c92b-4553-81df-0025becb3e0a','','ed1260a8-b47f-46d1-a6c3-aa9538eec219',4,'10.1.1.0/24','10.1.1.1',0,NULL,NULL,NULL,22,NULL),
('recorded','45d8d49f-81cc-4545-8915-62a7ce25c662','public-v6','71177eb8-15cd-448d-92c5-353289e2365a',6,'2001:db8::/64','2001:db8::fe',0,NULL,NULL,NULL,14,NULL),
('recorded','4ab189a0-2afa-4962-9a65-f71bfadf4d56','','ed1260a8-b47f-46d1-a6c3-aa9538eec219',4,'10.1.0.0/24','10.1.0.1',0,NULL,NULL,NULL,20,NULL),
('recorded','56bac532-8ac0-4804-b046-e146a65a4c0d','vpn-transit-subnet-43740687-15b2-4035-91e6-913105d16eb0','f647b37b-f3d2-4205-a8f9-4436be230335',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,72,NULL),
('recorded','6a14de10-ec42-40a0-8649-f859a4e2f3b1','','bd4135f4-d456-422c-87f5-050d366c5df4',4,'10.5.0.0/24','10.5.0.1',0,NULL,NULL,NULL,80,NULL),
('recorded','761f6b93-3c50-4128-9357-755d9f8caf06','vpn-transit-subnet-6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','99686dae-cbe4-4da9-bda1-731e80bd55ab',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,30,NULL),
('recorded','813a04d0-d19f-42b5-8953-ea364b368b05','vpn-transit-subnet-712c13f9-4f54-429b-b9ed-1447abd07ec7','5a83eb6e-268c-4f65-b160-b69b47638993',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,58,NULL),
('recorded','9a3fee91-52c8-4e57-963d-739673db28a1','','ed1260a8-b47f-46d1-a6c3-aa9538eec219',4,'10.1.2.0/24','10.1.2.1',0,NULL,NULL,NULL,24,NULL),
('recorded','c1a28b79-59e6-41ed-9a10-2ceb19a3434b','','17feb530-0f86-4123-8743-1d356ed66459',4,'10.4.0.0/24','10.4.0.1',0,NULL,NULL,NULL,66,NULL),
('recorded','c423aca7-7db2-4fe0-a978-2bd349d5ae19','public-v4','71177eb8-15cd-448d-92c5-353289e2365a',4,'192.0.2.0/24','192.0.2.254',0,NULL,NULL,NULL,13,NULL),
('recorded','eb409485-ca9a-4adb-a706-f131f81bf8bc','','37e095a0-ba5b-4faa-a824-99a963c677ea',4,'10.2.0.0/24','10.2.0.1',0,NULL,NULL,NULL,38,NULL),
('recorded','f9eb7ac8-bb3d-424e-a03d-28413fcd602d','','4bfd71e4-c72c-4cf2-a8b2-cb7ca5540bcf',4,'10.3.0.0/24','10.3.0.1',0,NULL,NULL,NULL,52,NULL);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `vpn_endpoint_groups` (
  `id` varchar(36) NOT NULL,
  `project_id` varchar(255) DEFAULT NULL,
  `name` varchar(255) DEFAULT NULL,
  `description` varchar(255) DEFAULT NULL,
  `endpoint_type` enum('subnet','cidr','vlan','network','router') NOT NULL,
  PRIMARY KEY (`id`),
  KEY `ix_vpn_endpoint_groups_project_id` (`project_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `vpn_endpoint_groups` VALUES
('1d6a625a-396b-422f-96f9-83b6bd2c4443','recorded','','','subnet'),
('fbf43ba9-ddef-4824-bc06-16c68f3fa99d','recorded','','','cidr');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `vpn_endpoints` (
  `endpoint` varchar(255) NOT NULL,
  `endpoint_group_id` varchar(36) NOT NULL,
  PRIMARY KEY (`endpoint`,`endpoint_group_id`),
  KEY `endpoint_group_id` (`endpoint_group_id`),
  CONSTRAINT `vpn_endpoints_ibfk_1` FOREIGN KEY (`endpoint_group_id`) REFERENCES `vpn_endpoint_groups` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `vpn_endpoints` VALUES
('3bbb84d2-c92b-4553-81df-0025becb3e0a','1d6a625a-396b-422f-96f9-83b6bd2c4443'),
('9a3fee91-52c8-4e57-963d-739673db28a1','1d6a625a-396b-422f-96f9-83b6bd2c4443'),
('10.210.0.0/24','fbf43ba9-ddef-4824-bc06-16c68f3fa99d'),
('10.210.1.0/24','fbf43ba9-ddef-4824-bc06-16c68f3fa99d');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `vpn_ext_gws` (
  `id` varchar(36) NOT NULL,
  `project_id` varchar(255) DEFAULT NULL,
  `router_id` varchar(36) NOT NULL,
  `status` varchar(16) NOT NULL,
  `gw_port_id` varchar(36) DEFAULT NULL,
  `transit_port_id` varchar(36) DEFAULT NULL,
  `transit_network_id` varchar(36) DEFAULT NULL,
  `transit_subnet_id` varchar(36) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `router_id` (`router_id`),
  KEY `gw_port_id` (`gw_port_id`),
  KEY `transit_port_id` (`transit_port_id`),
  KEY `transit_network_id` (`transit_network_id`),
  KEY `transit_subnet_id` (`transit_subnet_id`),
  KEY `ix_vpn_ext_gws_project_id` (`project_id`),
  CONSTRAINT `vpn_ext_gws_ibfk_1` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`),
  CONSTRAINT `vpn_ext_gws_ibfk_2` FOREIGN KEY (`gw_port_id`) REFERENCES `ports` (`id`) ON DELETE SET NULL,
  CONSTRAINT `vpn_ext_gws_ibfk_3` FOREIGN KEY (`transit_port_id`) REFERENCES `ports` (`id`) ON DELETE SET NULL,
  CONSTRAINT `vpn_ext_gws_ibfk_4` FOREIGN KEY (`transit_network_id`) REFERENCES `networks` (`id`) ON DELETE SET NULL,
  CONSTRAINT `vpn_ext_gws_ibfk_5` FOREIGN KEY (`transit_subnet_id`) REFERENCES `subnets` (`id`) ON DELETE SET NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `vpn_ext_gws` VALUES
('27b623ca-dc1d-4446-9742-c01239ae69fe','recorded','43740687-15b2-4035-91e6-913105d16eb0','ACTIVE','1673586b-8a0b-427b-85b0-9171e795fe05','be184212-2056-4894-8c81-704a0a64f12e','f647b37b-f3d2-4205-a8f9-4436be230335','56bac532-8ac0-4804-b046-e146a65a4c0d'),
('6bf52476-a545-4a23-8e0b-aeda043775f4','recorded','712c13f9-4f54-429b-b9ed-1447abd07ec7','ACTIVE','d1144281-fd7b-4d13-853d-1d32495ab705','018105ef-d5b9-463a-9e92-f50976d55496','5a83eb6e-268c-4f65-b160-b69b47638993','813a04d0-d19f-42b5-8953-ea364b368b05'),
('8d34e403-5117-47cd-ba9a-2f1c67bd43b6','recorded','516238e7-a211-4814-9f8c-8e30b6ad185f','ACTIVE','48ee520b-cbe3-4a63-9d50-ace730c6af9f','ee3afa87-bf44-476f-9b44-87d373d5decc','6fa97ccc-b4e1-4613-b724-316f8eb2c7ee','08791e12-7a70-4769-ae07-7111c13cfdd7'),
('b10e111d-ac14-4366-8772-1748430080e7','recorded','fc8dc797-8abe-4b30-bd52-33245f0368e7','ACTIVE','15e770a1-d1e4-4b76-8412-39a1ab430278','7925dd83-f3a4-433f-b241-75a8615540f0','e486a494-c56a-4475-8fc6-ba7605b7aa24','0f7dff4f-3597-4c49-9d73-f476245f94a3'),
('e7739386-bc3f-4992-b13c-6a097ceb1743','recorded','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','ACTIVE','6a3d3141-bbf3-47df-9237-c3df71fe309b','3320a8a0-54b6-4d80-bd08-a4a90cd5896f','99686dae-cbe4-4da9-bda1-731e80bd55ab','761f6b93-3c50-4128-9357-755d9f8caf06');
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `vpnservices` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `description` varchar(255) DEFAULT NULL,
  `status` varchar(16) NOT NULL,
  `admin_state_up` tinyint(1) NOT NULL,
  `subnet_id` varchar(36) DEFAULT NULL,
  `router_id` varchar(36) NOT NULL,
  `external_v4_ip` varchar(16) DEFAULT NULL,
  `external_v6_ip` varchar(64) DEFAULT NULL,
  `flavor_id` varchar(36) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `subnet_id` (`subnet_id`),
  KEY `router_id` (`router_id`),
  KEY `fk_vpnservices_flavors_id` (`flavor_id`),
  KEY `ix_vpnservices_project_id` (`project_id`),
  CONSTRAINT `fk_vpnservices_flavors_id` FOREIGN KEY (`flavor_id`) REFERENCES `flavors` (`id`),
  CONSTRAINT `vpnservices_ibfk_1` FOREIGN KEY (`subnet_id`) REFERENCES `subnets` (`id`),
  CONSTRAINT `vpnservices_ibfk_2` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `vpnservices` VALUES
('recorded','0490c66e-22e6-4f4e-b767-53d9bd72b470','unscheduled','','PENDING_CREATE',1,'6a14de10-ec42-40a0-8649-f859a4e2f3b1','516238e7-a211-4814-9f8c-8e30b6ad185f','192.0.2.46','2001:db8::30',NULL),
('recorded','45ce1f46-736f-4a0c-8442-569d7c86bf0e','elsewhere','','PENDING_CREATE',1,'c1a28b79-59e6-41ed-9a10-2ceb19a3434b','43740687-15b2-4035-91e6-913105d16eb0','192.0.2.126','2001:db8::5',NULL),
('recorded','56350144-036f-49ee-965f-cac68806a41f','single','','PENDING_CREATE',1,'eb409485-ca9a-4adb-a706-f131f81bf8bc','fc8dc797-8abe-4b30-bd52-33245f0368e7','192.0.2.43','2001:db8::58',NULL),
('recorded','5cc54c22-2dcd-4f78-9f8a-efc38a4c0703','subnet-mode','','PENDING_CREATE',1,'4ab189a0-2afa-4962-9a65-f71bfadf4d56','6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','192.0.2.161','2001:db8::b4',NULL),
('recorded','5e7e9d20-3ea7-44be-8f5c-9f15c52464a4','empty','','PENDING_CREATE',1,'f9eb7ac8-bb3d-424e-a03d-28413fcd602d','712c13f9-4f54-429b-b9ed-1447abd07ec7','192.0.2.76','2001:db8::75',NULL),
('recorded','c4f0fb5f-e89c-4a43-b173-162a0830c1e1','group-mode','','PENDING_CREATE',1,NULL,'6d9e7d55-6b57-4ab1-9c15-ed273eb0bc90','192.0.2.161','2001:db8::b4',NULL);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
SET FOREIGN_KEY_CHECKS=1;
