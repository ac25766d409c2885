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
('cd50f84b-c3e9-47fa-aa07-81a99987a562',0);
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
('recorded','4ee34956-d0f5-4fdf-afd9-1b7be28cf979','legacy','','sha1','3des','main','seconds',3600,'v1','group2'),
('recorded','75c4a6a1-372a-4d4a-a164-a9fc336a6946','defaults','','sha1','aes-128','main','seconds',3600,'v1','group5'),
('recorded','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3','modern','','sha256','aes-256','main','seconds',3600,'v2','group14');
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
('0031e026-271f-4a5f-b9db-0874a9f31ec2','192.0.2.133','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('0031e026-271f-4a5f-b9db-0874a9f31ec2','2001:db8::e','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('01e54ce2-8a0b-43b7-8933-498fd590eaf5','169.254.0.1','44485bbd-d6cc-4547-9a40-b932a016e5c3','0111f19a-cbaf-4c09-8762-06f04f24148c'),
('36ee004d-940c-4476-ab88-c4384994273b','192.0.2.15','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('36ee004d-940c-4476-ab88-c4384994273b','2001:db8::16','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('57edb837-f517-498c-81aa-44afbe217126','10.1.1.1','c550f531-dfde-4229-85c0-f80b9da2b811','0e4415da-21ad-46d5-89d8-ce1855856ab4'),
('6af86915-c2ad-4716-aed0-201d19ab7bdf','169.254.0.2','a0b2a329-5eb5-4db8-a12e-cc3db73da068','8bf74945-16d4-4ef4-a864-c31218701008'),
('8794440f-bae5-46ec-b71c-95abba661aed','192.0.2.102','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('8794440f-bae5-46ec-b71c-95abba661aed','2001:db8::99','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('9d504a74-468d-44d3-8e47-51bcee909c79','169.254.0.2','497b3947-29f5-4d77-a471-679fb3307fa8','fb45214b-29f9-4933-82cb-465c0182564f'),
('9f8b4b00-c3f0-4db0-95b1-14f93031c73e','169.254.0.1','32d0c905-a8fb-4524-8447-de571cc86f34','573aa778-2264-40f4-ba1a-879036d938f7'),
('a00f3545-5695-4723-b3a5-7437278f6f44','192.0.2.134','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('a00f3545-5695-4723-b3a5-7437278f6f44','2001:db8::77','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('a8b2e798-bd03-47f0-832f-824673255016','10.3.0.1','e702a5fb-40e3-44e4-83e5-b2cd17dbda20','904641e2-acba-4aac-9f9b-9ced8539c516'),
('adb7ce55-6386-4d8a-9f19-eef27976d28f','10.2.0.1','978fd584-b8d4-4a17-b54f-88a0f6bb3e91','e92671f6-0b99-4769-95cb-83ef1f3ae712'),
('aea316fa-a4e9-4e20-8976-2d6ab609fa47','192.0.2.189','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('aea316fa-a4e9-4e20-8976-2d6ab609fa47','2001:db8::64','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('b35019c6-5f49-4013-9914-ae8c10f61939','192.0.2.113','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('b35019c6-5f49-4013-9914-ae8c10f61939','2001:db8::4c','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('bdf2637c-e404-4c31-b940-686e6a029d47','10.1.0.1','5aaa03c7-8965-4918-9dbe-f85493d9e085','0e4415da-21ad-46d5-89d8-ce1855856ab4'),
('c3f44f1a-f093-424d-901f-49c56fbdeb2c','192.0.2.35','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('c3f44f1a-f093-424d-901f-49c56fbdeb2c','2001:db8::43','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('c63cb4b9-3afa-46c8-acb0-0459882645a0','10.5.0.1','3038af21-0356-4e7d-b0a4-9ea10bad94cf','eba01c61-7827-47d6-9e0d-7f89158c427d'),
('cabbd3f1-8a47-4671-a05d-66753d763bb1','169.254.0.1','a0b2a329-5eb5-4db8-a12e-cc3db73da068','8bf74945-16d4-4ef4-a864-c31218701008'),
('cbb88021-5321-4613-8d72-913f7b17f26f','169.254.0.1','580a1005-2473-4994-917b-cbaed4e1179b','19104ecb-10cf-48f9-ba08-7aece90d75fc'),
('cdce90e8-5e4e-4924-b597-6986631a0a24','10.1.2.1','d12a5ddb-4392-4f8c-aa45-d87e42f7b671','0e4415da-21ad-46d5-89d8-ce1855856ab4'),
('cdd60243-7012-4d06-a6a1-277b32123320','192.0.2.80','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('cdd60243-7012-4d06-a6a1-277b32123320','2001:db8::7e','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('d6e45bf7-881f-49a9-9e9a-7b95ce578978','169.254.0.2','44485bbd-d6cc-4547-9a40-b932a016e5c3','0111f19a-cbaf-4c09-8762-06f04f24148c'),
('d7fbb25a-d970-477b-9df0-3457c8618f19','192.0.2.167','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('d7fbb25a-d970-477b-9df0-3457c8618f19','2001:db8::d','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('def115bf-11c4-4c14-a7a4-8cb787cd4f5e','192.0.2.31','c29b23bf-d1bc-41d9-b795-5dc85c291af1','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('def115bf-11c4-4c14-a7a4-8cb787cd4f5e','2001:db8::65','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','cd50f84b-c3e9-47fa-aa07-81a99987a562'),
('e9b7b12f-648a-4290-8fa2-a3f9f981d497','169.254.0.2','580a1005-2473-4994-917b-cbaed4e1179b','19104ecb-10cf-48f9-ba08-7aece90d75fc'),
('eb877b58-dc71-4489-8af8-45c50005de67','169.254.0.2','32d0c905-a8fb-4524-8447-de571cc86f34','573aa778-2264-40f4-ba1a-879036d938f7'),
('efbb49f6-9f21-4884-b212-6c402a2022be','169.254.0.1','497b3947-29f5-4d77-a471-679fb3307fa8','fb45214b-29f9-4933-82cb-465c0182564f'),
('fb10720b-e97e-49e3-ace3-a082a78e4d2b','10.4.0.1','c9b35d6c-248e-4efd-844a-3901af4b0deb','3b2932b6-b7da-4a0a-83ab-06aa55b27c17');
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
('recorded','34f10f00-564c-42f8-9377-c835fcb4f026','disabled','','192.0.2.204','192.0.2.204','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',0,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','50f2ed37-8baa-480e-9737-aff99289f161','Zürich 東京','','192.0.2.208','192.0.2.208','static',1500,'bi-directional','psk','clé \"secrète\" 鍵','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','52793a85-e99c-4f87-9c85-4a3141d02032','response-only','','192.0.2.205','192.0.2.205','static',1400,'response-only','psk','recorded-key','clear',10,40,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','5cde3691-d9ca-46f1-8e01-bbe27fa891ad','host-bits','','192.0.2.207','192.0.2.207','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','78c7c319-40e6-47c9-9741-1b14b816b90c','unscheduled','','192.0.2.225','192.0.2.225','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'7293d299-619e-479f-878e-a27eac3d13e8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','a1781a84-69b2-40ab-b032-e5aa98278fae','ipv6-peer','','2001:db8::200','2001:db8::200','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','b6563c5b-e44d-4594-ab91-7c3b52919af6','legacy','','192.0.2.203','192.0.2.203','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','2bd942ff-d5b8-4b8e-b498-70a290e150ab','4ee34956-d0f5-4fdf-afd9-1b7be28cf979',NULL,NULL,''),
('recorded','b66579b4-b8bf-4991-90a3-a3768090a79b','names','','192.0.2.202','peer.example.com','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,'192.0.2.99'),
('recorded','b87c0e92-b738-4154-a1d6-9752e1585be0','defaults','','192.0.2.201','192.0.2.201','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','a452cf55-2727-42f0-868c-dbc4066c5569','75c4a6a1-372a-4d4a-a164-a9fc336a6946',NULL,NULL,''),
('recorded','bf0b2901-c40b-404b-ab8e-4aefdeedfbc7','ah-esp','','192.0.2.206','192.0.2.206','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','39e7f635-b1df-4ba9-ab9e-172ddfc7a8fb','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','cdb3b6b4-584d-4ce5-ac6d-dfb67d34fc6f','single','','192.0.2.222','192.0.2.222','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'2e0f5817-20dc-4386-b6d5-4e449b352c9a','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','d35f7704-ad0a-4e71-a4e5-43d191d3fc29','elsewhere','','192.0.2.224','192.0.2.224','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'ae56f961-769f-4892-82e1-99418e673e89','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,''),
('recorded','dbe72c02-f564-4731-a148-fbb13b8a9097','groups','','192.0.2.210','192.0.2.210','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'1f97fc50-d850-4869-acd3-2903c3c4e427','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3','6deba161-f03d-435a-aabb-a7868c47544a','bd27beac-4be0-461f-bea8-7c5045967e36',''),
('recorded','f559f13c-70cc-464c-984c-e50760c421b2','plain','','192.0.2.200','192.0.2.200','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','ea7ca2cd-2dc5-4e68-84e8-e50eaff449d3',NULL,NULL,'');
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
('10.204.0.0/24','34f10f00-564c-42f8-9377-c835fcb4f026'),
('10.208.0.0/24','50f2ed37-8baa-480e-9737-aff99289f161'),
('10.205.0.0/24','52793a85-e99c-4f87-9c85-4a3141d02032'),
('10.207.0.5/24','5cde3691-d9ca-46f1-8e01-bbe27fa891ad'),
('10.225.0.0/24','78c7c319-40e6-47c9-9741-1b14b816b90c'),
('10.209.0.0/24','a1781a84-69b2-40ab-b032-e5aa98278fae'),
('10.203.0.0/24','b6563c5b-e44d-4594-ab91-7c3b52919af6'),
('10.202.0.0/24','b66579b4-b8bf-4991-90a3-a3768090a79b'),
('10.201.0.0/24','b87c0e92-b738-4154-a1d6-9752e1585be0'),
('10.206.0.0/24','bf0b2901-c40b-404b-ab8e-4aefdeedfbc7'),
('10.222.0.0/24','cdb3b6b4-584d-4ce5-ac6d-dfb67d34fc6f'),
('10.224.0.0/24','d35f7704-ad0a-4e71-a4e5-43d191d3fc29'),
('10.200.0.0/24','f559f13c-70cc-464c-984c-e50760c421b2');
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
('recorded','2bd942ff-d5b8-4b8e-b498-70a290e150ab','legacy','','esp','sha1','3des','tunnel','seconds',3600,'group2'),
('recorded','39e7f635-b1df-4ba9-ab9e-172ddfc7a8fb','ah-esp','','ah-esp','sha256','aes-256','tunnel','seconds',3600,'group14'),
('recorded','a452cf55-2727-42f0-868c-dbc4066c5569','defaults','','esp','sha1','aes-128','tunnel','seconds',3600,'group5'),
('recorded','c32cf15f-e40e-4bca-9d09-e3b4054e4a36','modern','','esp','sha256','aes-256','tunnel','seconds',3600,'group14');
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
('0031e026-271f-4a5f-b9db-0874a9f31ec2','other','binding_failed','normal','','','ACTIVE'),
('01e54ce2-8a0b-43b7-8933-498fd590eaf5','','unbound','normal','','','ACTIVE'),
('3073dbe7-dc1b-44c3-bf53-e1d49539a92b','','unbound','normal','','','ACTIVE'),
('36ee004d-940c-4476-ab88-c4384994273b','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('3e9a8532-4a8c-4e88-820d-ef0fe720364a','','unbound','normal','','','ACTIVE'),
('43bc48fd-bad1-436c-a843-3823e0dafa53','','unbound','normal','','','ACTIVE'),
('4db2a184-1bef-4f64-80a1-ab0a4b465d33','','unbound','normal','','','ACTIVE'),
('57edb837-f517-498c-81aa-44afbe217126','','unbound','normal','','','ACTIVE'),
('5e1c3934-39c6-4403-871e-82ca9c09420f','','unbound','normal','','','ACTIVE'),
('6755dc9c-422e-4276-aea5-c0ccb9994df3','','unbound','normal','','','ACTIVE'),
('6af86915-c2ad-4716-aed0-201d19ab7bdf','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('73f28a6f-056c-4a2b-9222-675a8093363a','','unbound','normal','','','ACTIVE'),
('8794440f-bae5-46ec-b71c-95abba661aed','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('8b3ff4c6-d16b-4977-8d4b-eb6a0e9314db','','unbound','normal','','','ACTIVE'),
('9d2900d3-e008-4166-9174-f43c1e4727b3','','unbound','normal','','','ACTIVE'),
('9d504a74-468d-44d3-8e47-51bcee909c79','other','binding_failed','normal','','','ACTIVE'),
('9f8b4b00-c3f0-4db0-95b1-14f93031c73e','','unbound','normal','','','ACTIVE'),
('a00f3545-5695-4723-b3a5-7437278f6f44','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('a8b2e798-bd03-47f0-832f-824673255016','','unbound','normal','','','ACTIVE'),
('adb7ce55-6386-4d8a-9f19-eef27976d28f','','unbound','normal','','','ACTIVE'),
('aea316fa-a4e9-4e20-8976-2d6ab609fa47','other','binding_failed','normal','','','ACTIVE'),
('b35019c6-5f49-4013-9914-ae8c10f61939','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('b9a55bb5-bb2c-47e3-83c2-da58fdec4f90','','unbound','normal','','','ACTIVE'),
('bdf2637c-e404-4c31-b940-686e6a029d47','','unbound','normal','','','ACTIVE'),
('c3f44f1a-f093-424d-901f-49c56fbdeb2c','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('c63cb4b9-3afa-46c8-acb0-0459882645a0','','unbound','normal','','','ACTIVE'),
('cabbd3f1-8a47-4671-a05d-66753d763bb1','','unbound','normal','','','ACTIVE'),
('cbb88021-5321-4613-8d72-913f7b17f26f','','unbound','normal','','','ACTIVE'),
('cd6e1503-7eca-4f18-bc55-ce3947d5920d','','unbound','normal','','','ACTIVE'),
('cdce90e8-5e4e-4924-b597-6986631a0a24','','unbound','normal','','','ACTIVE'),
('cdd60243-7012-4d06-a6a1-277b32123320','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('d6e45bf7-881f-49a9-9e9a-7b95ce578978','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('d7fbb25a-d970-477b-9df0-3457c8618f19','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('def115bf-11c4-4c14-a7a4-8cb787cd4f5e','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('e9b7b12f-648a-4290-8fa2-a3f9f981d497','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('eb877b58-dc71-4489-8af8-45c50005de67','other','binding_failed','normal','','','ACTIVE'),
('efbb49f6-9f21-4884-b212-6c402a2022be','','unbound','normal','','','ACTIVE'),
('fb10720b-e97e-49e3-ace3-a082a78e4d2b','','unbound','normal','','','ACTIVE');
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
('','0111f19a-cbaf-4c09-8762-06f04f24148c','vpn-transit-network-278e38c0-15e3-4425-af64-9d3a010500c2','ACTIVE',1,NULL,41,NULL,1442,NULL),
('recorded','0e4415da-21ad-46d5-89d8-ce1855856ab4','router-1','ACTIVE',1,NULL,17,NULL,1442,NULL),
('','19104ecb-10cf-48f9-ba08-7aece90d75fc','vpn-transit-network-eccfbf53-f34d-4413-8cf6-cdceba7140fa','ACTIVE',1,NULL,27,NULL,1442,NULL),
('recorded','3b2932b6-b7da-4a0a-83ab-06aa55b27c17','router-4','ACTIVE',1,NULL,63,NULL,1442,NULL),
('','573aa778-2264-40f4-ba1a-879036d938f7','vpn-transit-network-92f0b710-ab57-4add-9561-fbe4a83f8ab7','ACTIVE',1,NULL,69,NULL,1442,NULL),
('','8bf74945-16d4-4ef4-a864-c31218701008','vpn-transit-network-6c680896-dd54-484f-98b7-6850951cd78c','ACTIVE',1,NULL,55,NULL,1442,NULL),
('recorded','904641e2-acba-4aac-9f9b-9ced8539c516','router-3','ACTIVE',1,NULL,49,NULL,1442,NULL),
('recorded','cd50f84b-c3e9-47fa-aa07-81a99987a562','public','ACTIVE',1,NULL,10,NULL,1500,NULL),
('recorded','e92671f6-0b99-4769-95cb-83ef1f3ae712','router-2','ACTIVE',1,NULL,35,NULL,1442,NULL),
('recorded','eba01c61-7827-47d6-9e0d-7f89158c427d','router-5','ACTIVE',1,NULL,77,NULL,1442,NULL),
('','fb45214b-29f9-4933-82cb-465c0182564f','vpn-transit-network-a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','ACTIVE',1,NULL,83,NULL,1442,NULL);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
CREATE TABLE `ports` (
  `project_id` varchar(255) DEFAULT NULL,
  `id` varchar(36) NOT NULL,
  `name` varchar(255) DEFAULT NULL,
  `network_id` varchar(36) NOT NULL,
  `mac_address` varchar(32) NOT NULL,
  `admin_state_up` tinyint(1) NOT NULL,
  `status` varchar(16) NOT NULL,
  `device_id` varchar(255) NOT NULL,
  `device_owner` varchar(255) NOT NULL,
  `standard_attr_id` bigint(20) NOT NULL,
  `ip_allocation` varchar(16) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `uniq_ports0network_id0mac_address` (`network_id`,`mac_address`),
  UNIQUE KEY `uniq_ports0standard_attr_id` (`standard_attr_id`),
  KEY `ix_ports_network_id_device_owner` (`network_id`,`device_owner`),
  KEY `ix_ports_device_id` (`device_id`),
  KEY `ix_ports_project_id` (`project_id`),
  KEY `ix_ports_network_id` (`network_id`),
  CONSTRAINT `ports_ibfk_1` FOREIGN KEY (`network_id`) REFERENCES `networks` (`id`),
  CONSTRAINT `ports_ibfk_2` FOREIGN KEY (`standard_attr_id`) REFERENCES `standardattributes` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `ports` VALUES
('','0031e026-271f-4a5f-b9db-0874a9f31ec2','vpn-gw-a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:52:5e:04',1,'DOWN','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','network:vpn_router_gateway',82,'immediate'),
('recorded','01e54ce2-8a0b-43b7-8933-498fd590eaf5','','0111f19a-cbaf-4c09-8762-06f04f24148c','fa:16:3e:d1:69:37',1,'ACTIVE','278e38c0-15e3-4425-af64-9d3a010500c2','network:router_interface',45,'immediate'),
('recorded','3073dbe7-dc1b-44c3-bf53-e1d49539a92b','','3b2932b6-b7da-4a0a-83ab-06aa55b27c17','fa:16:3e:24:23:7e',1,'DOWN','ovnmeta-3b2932b6-b7da-4a0a-83ab-06aa55b27c17','network:distributed',65,'none'),
('','36ee004d-940c-4476-ab88-c4384994273b','','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:8a:c5:0a',1,'ACTIVE','6c680896-dd54-484f-98b7-6850951cd78c','network:router_gateway',48,'immediate'),
('','3e9a8532-4a8c-4e88-820d-ef0fe720364a','','19104ecb-10cf-48f9-ba08-7aece90d75fc','fa:16:3e:18:dc:63',1,'DOWN','ovnmeta-19104ecb-10cf-48f9-ba08-7aece90d75fc','network:distributed',29,'none'),
('recorded','43bc48fd-bad1-436c-a843-3823e0dafa53','','0e4415da-21ad-46d5-89d8-ce1855856ab4','fa:16:3e:8c:a7:52',1,'DOWN','ovnmeta-0e4415da-21ad-46d5-89d8-ce1855856ab4','network:distributed',19,'none'),
('recorded','4db2a184-1bef-4f64-80a1-ab0a4b465d33','','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:98:fd:ba',1,'DOWN','ovnmeta-cd50f84b-c3e9-47fa-aa07-81a99987a562','network:distributed',12,'none'),
('recorded','57edb837-f517-498c-81aa-44afbe217126','','0e4415da-21ad-46d5-89d8-ce1855856ab4','fa:16:3e:b4:b5:5e',1,'ACTIVE','eccfbf53-f34d-4413-8cf6-cdceba7140fa','network:router_interface',23,'immediate'),
('recorded','5e1c3934-39c6-4403-871e-82ca9c09420f','','eba01c61-7827-47d6-9e0d-7f89158c427d','fa:16:3e:0d:c4:4d',1,'DOWN','ovnmeta-eba01c61-7827-47d6-9e0d-7f89158c427d','network:distributed',79,'none'),
('','6755dc9c-422e-4276-aea5-c0ccb9994df3','','573aa778-2264-40f4-ba1a-879036d938f7','fa:16:3e:f1:82:87',1,'DOWN','ovnmeta-573aa778-2264-40f4-ba1a-879036d938f7','network:distributed',71,'none'),
('','6af86915-c2ad-4716-aed0-201d19ab7bdf','vpn-ns-6c680896-dd54-484f-98b7-6850951cd78c','8bf74945-16d4-4ef4-a864-c31218701008','fa:16:3e:ce:1a:74',1,'DOWN','a0b2a329-5eb5-4db8-a12e-cc3db73da068','network:vpn_namespace',60,'immediate'),
('','73f28a6f-056c-4a2b-9222-675a8093363a','','0111f19a-cbaf-4c09-8762-06f04f24148c','fa:16:3e:9e:b3:53',1,'DOWN','ovnmeta-0111f19a-cbaf-4c09-8762-06f04f24148c','network:distributed',43,'none'),
('','8794440f-bae5-46ec-b71c-95abba661aed','vpn-gw-eccfbf53-f34d-4413-8cf6-cdceba7140fa','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:a2:0a:a7',1,'DOWN','eccfbf53-f34d-4413-8cf6-cdceba7140fa','network:vpn_router_gateway',26,'immediate'),
('','8b3ff4c6-d16b-4977-8d4b-eb6a0e9314db','','fb45214b-29f9-4933-82cb-465c0182564f','fa:16:3e:16:a7:90',1,'DOWN','ovnmeta-fb45214b-29f9-4933-82cb-465c0182564f','network:distributed',85,'none'),
('recorded','9d2900d3-e008-4166-9174-f43c1e4727b3','','e92671f6-0b99-4769-95cb-83ef1f3ae712','fa:16:3e:10:d6:d8',1,'DOWN','ovnmeta-e92671f6-0b99-4769-95cb-83ef1f3ae712','network:distributed',37,'none'),
('','9d504a74-468d-44d3-8e47-51bcee909c79','vpn-ns-a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','fb45214b-29f9-4933-82cb-465c0182564f','fa:16:3e:78:02:b6',1,'DOWN','497b3947-29f5-4d77-a471-679fb3307fa8','network:vpn_namespace',88,'immediate'),
('recorded','9f8b4b00-c3f0-4db0-95b1-14f93031c73e','','573aa778-2264-40f4-ba1a-879036d938f7','fa:16:3e:ac:d5:95',1,'ACTIVE','92f0b710-ab57-4add-9561-fbe4a83f8ab7','network:router_interface',73,'immediate'),
('','a00f3545-5695-4723-b3a5-7437278f6f44','','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:6f:f9:de',1,'ACTIVE','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','network:router_gateway',76,'immediate'),
('recorded','a8b2e798-bd03-47f0-832f-824673255016','','904641e2-acba-4aac-9f9b-9ced8539c516','fa:16:3e:02:51:1d',1,'ACTIVE','6c680896-dd54-484f-98b7-6850951cd78c','network:router_interface',53,'immediate'),
('recorded','adb7ce55-6386-4d8a-9f19-eef27976d28f','','e92671f6-0b99-4769-95cb-83ef1f3ae712','fa:16:3e:0c:21:c2',1,'ACTIVE','278e38c0-15e3-4425-af64-9d3a010500c2','network:router_interface',39,'immediate'),
('','aea316fa-a4e9-4e20-8976-2d6ab609fa47','vpn-gw-92f0b710-ab57-4add-9561-fbe4a83f8ab7','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:b8:02:24',1,'DOWN','92f0b710-ab57-4add-9561-fbe4a83f8ab7','network:vpn_router_gateway',68,'immediate'),
('','b35019c6-5f49-4013-9914-ae8c10f61939','vpn-gw-278e38c0-15e3-4425-af64-9d3a010500c2','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:6e:16:24',1,'DOWN','278e38c0-15e3-4425-af64-9d3a010500c2','network:vpn_router_gateway',40,'immediate'),
('','b9a55bb5-bb2c-47e3-83c2-da58fdec4f90','','8bf74945-16d4-4ef4-a864-c31218701008','fa:16:3e:5b:77:d5',1,'DOWN','ovnmeta-8bf74945-16d4-4ef4-a864-c31218701008','network:distributed',57,'none'),
('recorded','bdf2637c-e404-4c31-b940-686e6a029d47','','0e4415da-21ad-46d5-89d8-ce1855856ab4','fa:16:3e:88:3e:e2',1,'ACTIVE','eccfbf53-f34d-4413-8cf6-cdceba7140fa','network:router_interface',21,'immediate'),
('','c3f44f1a-f093-424d-901f-49c56fbdeb2c','','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:14:c9:9d',1,'ACTIVE','92f0b710-ab57-4add-9561-fbe4a83f8ab7','network:router_gateway',62,'immediate'),
('recorded','c63cb4b9-3afa-46c8-acb0-0459882645a0','','eba01c61-7827-47d6-9e0d-7f89158c427d','fa:16:3e:18:98:2b',1,'ACTIVE','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','network:router_interface',81,'immediate'),
('recorded','cabbd3f1-8a47-4671-a05d-66753d763bb1','','8bf74945-16d4-4ef4-a864-c31218701008','fa:16:3e:79:64:3e',1,'ACTIVE','6c680896-dd54-484f-98b7-6850951cd78c','network:router_interface',59,'immediate'),
('recorded','cbb88021-5321-4613-8d72-913f7b17f26f','','19104ecb-10cf-48f9-ba08-7aece90d75fc','fa:16:3e:2e:67:6c',1,'ACTIVE','eccfbf53-f34d-4413-8cf6-cdceba7140fa','network:router_interface',31,'immediate'),
('recorded','cd6e1503-7eca-4f18-bc55-ce3947d5920d','','904641e2-acba-4aac-9f9b-9ced8539c516','fa:16:3e:70:5d:04',1,'DOWN','ovnmeta-904641e2-acba-4aac-9f9b-9ced8539c516','network:distributed',51,'none'),
('recorded','cdce90e8-5e4e-4924-b597-6986631a0a24','','0e4415da-21ad-46d5-89d8-ce1855856ab4','fa:16:3e:ee:2e:18',1,'ACTIVE','eccfbf53-f34d-4413-8cf6-cdceba7140fa','network:router_interface',25,'immediate'),
('','cdd60243-7012-4d06-a6a1-277b32123320','','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:1c:a8:16',1,'ACTIVE','eccfbf53-f34d-4413-8cf6-cdceba7140fa','network:router_gateway',16,'immediate'),
('','d6e45bf7-881f-49a9-9e9a-7b95ce578978','vpn-ns-278e38c0-15e3-4425-af64-9d3a010500c2','0111f19a-cbaf-4c09-8762-06f04f24148c','fa:16:3e:7e:5d:69',1,'DOWN','44485bbd-d6cc-4547-9a40-b932a016e5c3','network:vpn_namespace',46,'immediate'),
('','d7fbb25a-d970-477b-9df0-3457c8618f19','','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:a3:d1:bd',1,'ACTIVE','278e38c0-15e3-4425-af64-9d3a010500c2','network:router_gateway',34,'immediate'),
('','def115bf-11c4-4c14-a7a4-8cb787cd4f5e','vpn-gw-6c680896-dd54-484f-98b7-6850951cd78c','cd50f84b-c3e9-47fa-aa07-81a99987a562','fa:16:3e:66:87:d1',1,'DOWN','6c680896-dd54-484f-98b7-6850951cd78c','network:vpn_router_gateway',54,'immediate'),
('','e9b7b12f-648a-4290-8fa2-a3f9f981d497','vpn-ns-eccfbf53-f34d-4413-8cf6-cdceba7140fa','19104ecb-10cf-48f9-ba08-7aece90d75fc','fa:16:3e:f4:7a:25',1,'DOWN','580a1005-2473-4994-917b-cbaed4e1179b','network:vpn_namespace',32,'immediate'),
('','eb877b58-dc71-4489-8af8-45c50005de67','vpn-ns-92f0b710-ab57-4add-9561-fbe4a83f8ab7','573aa778-2264-40f4-ba1a-879036d938f7','fa:16:3e:e3:da:ed',1,'DOWN','32d0c905-a8fb-4524-8447-de571cc86f34','network:vpn_namespace',74,'immediate'),
('recorded','efbb49f6-9f21-4884-b212-6c402a2022be','','fb45214b-29f9-4933-82cb-465c0182564f','fa:16:3e:b7:61:14',1,'ACTIVE','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','network:router_interface',87,'immediate'),
('recorded','fb10720b-e97e-49e3-ace3-a082a78e4d2b','','3b2932b6-b7da-4a0a-83ab-06aa55b27c17','fa:16:3e:40:0e:cb',1,'ACTIVE','92f0b710-ab57-4add-9561-fbe4a83f8ab7','network:router_interface',67,'immediate');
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
('278e38c0-15e3-4425-af64-9d3a010500c2','01e54ce2-8a0b-43b7-8933-498fd590eaf5','network:router_interface'),
('278e38c0-15e3-4425-af64-9d3a010500c2','adb7ce55-6386-4d8a-9f19-eef27976d28f','network:router_interface'),
('278e38c0-15e3-4425-af64-9d3a010500c2','d7fbb25a-d970-477b-9df0-3457c8618f19','network:router_gateway'),
('6c680896-dd54-484f-98b7-6850951cd78c','36ee004d-940c-4476-ab88-c4384994273b','network:router_gateway'),
('6c680896-dd54-484f-98b7-6850951cd78c','a8b2e798-bd03-47f0-832f-824673255016','network:router_interface'),
('6c680896-dd54-484f-98b7-6850951cd78c','cabbd3f1-8a47-4671-a05d-66753d763bb1','network:router_interface'),
('92f0b710-ab57-4add-9561-fbe4a83f8ab7','9f8b4b00-c3f0-4db0-95b1-14f93031c73e','network:router_interface'),
('92f0b710-ab57-4add-9561-fbe4a83f8ab7','c3f44f1a-f093-424d-901f-49c56fbdeb2c','network:router_gateway'),
('92f0b710-ab57-4add-9561-fbe4a83f8ab7','fb10720b-e97e-49e3-ace3-a082a78e4d2b','network:router_interface'),
('a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','a00f3545-5695-4723-b3a5-7437278f6f44','network:router_gateway'),
('a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','c63cb4b9-3afa-46c8-acb0-0459882645a0','network:router_interface'),
('a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','efbb49f6-9f21-4884-b212-6c402a2022be','network:router_interface'),
('eccfbf53-f34d-4413-8cf6-cdceba7140fa','57edb837-f517-498c-81aa-44afbe217126','network:router_interface'),
('eccfbf53-f34d-4413-8cf6-cdceba7140fa','bdf2637c-e404-4c31-b940-686e6a029d47','network:router_interface'),
('eccfbf53-f34d-4413-8cf6-cdceba7140fa','cbb88021-5321-4613-8d72-913f7b17f26f','network:router_interface'),
('eccfbf53-f34d-4413-8cf6-cdceba7140fa','cdce90e8-5e4e-4924-b597-6986631a0a24','network:router_interface'),
('eccfbf53-f34d-4413-8cf6-cdceba7140fa','cdd60243-7012-4d06-a6a1-277b32123320','network:router_gateway');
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
('10.222.0.0/24','169.254.0.2','278e38c0-15e3-4425-af64-9d3a010500c2'),
('10.224.0.0/24','169.254.0.2','92f0b710-ab57-4add-9561-fbe4a83f8ab7'),
('10.225.0.0/24','169.254.0.2','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f'),
('10.200.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.201.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.202.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.203.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.204.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.205.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.206.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.207.0.5/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.208.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.209.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.210.0.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa'),
('10.210.1.0/24','169.254.0.2','eccfbf53-f34d-4413-8cf6-cdceba7140fa');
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
('recorded','278e38c0-15e3-4425-af64-9d3a010500c2','router-2','ACTIVE',1,'d7fbb25a-d970-477b-9df0-3457c8618f19',1,33,NULL),
('recorded','6c680896-dd54-484f-98b7-6850951cd78c','router-3','ACTIVE',1,'36ee004d-940c-4476-ab88-c4384994273b',1,47,NULL),
('recorded','92f0b710-ab57-4add-9561-fbe4a83f8ab7','router-4','ACTIVE',1,'c3f44f1a-f093-424d-901f-49c56fbdeb2c',1,61,NULL),
('recorded','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','router-5','ACTIVE',1,'a00f3545-5695-4723-b3a5-7437278f6f44',1,75,NULL),
('recorded','eccfbf53-f34d-4413-8cf6-cdceba7140fa','router-1','ACTIVE',1,'cdd60243-7012-4d06-a6a1-277b32123320',1,15,NULL);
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
('278e38c0-15e3-4425-af64-9d3a010500c2','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4'),
('6c680896-dd54-484f-98b7-6850951cd78c','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4'),
('92f0b710-ab57-4add-9561-fbe4a83f8ab7','c4593c7c-0759-5817-a58c-bfbc090ae5b7'),
('eccfbf53-f34d-4413-8cf6-cdceba7140fa','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4');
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
('recorded','3038af21-0356-4e7d-b0a4-9ea10bad94cf','','eba01c61-7827-47d6-9e0d-7f89158c427d',4,'10.5.0.0/24','10.5.0.1',0,NULL,NULL,NULL,80,NULL),
('recorded','32d0c905-a8fb-4524-8447-de571cc86f34','vpn-transit-subnet-92f0b710-ab57-4add-9561-fbe4a83f8ab7','573aa778-2264-40f4-ba1a-879036d938f7',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,72,NULL),
('recorded','44485bbd-d6cc-4547-9a40-b932a016e5c3','vpn-transit-subnet-278e38c0-15e3-4425-af64-9d3a010500c2','0111f19a-cbaf-4c09-8762-06f04f24148c',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,44,NULL),
('recorded','497b3947-29f5-4d77-a471-679fb3307fa8','vpn-transit-subnet-a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','fb45214b-29f9-4933-82cb-465c0182564f',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,86,NULL),
('recorded','580a1005-2473-4994-917b-cbaed4e1179b','vpn-transit-subnet-eccfbf53-f34d-4413-8cf6-cdceba7140fa','19104ecb-10cf-48f9-ba08-7aece90d75fc',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,30,NULL),
('recorded','5aaa03c7-8965-4918-9dbe-f85493d9e085','','0e4415da-21ad-46d5-89d8-ce1855856ab4',4,'10.1.0.0/24','10.1.0.1',0,NULL,NULL,NULL,20,NULL),
('recorded','978fd584-b8d4-4a17-b54f-88a0f6bb3e91','','e92671f6-0b99-4769-95cb-83ef1f3ae712',4,'10.2.0.0/24','10.2.0.1',0,NULL,NULL,NULL,38,NULL),
('recorded','a0b2a329-5eb5-4db8-a12e-cc3db73da068','vpn-transit-subnet-6c680896-dd54-484f-98b7-6850951cd78c','8bf74945-16d4-4ef4-a864-c31218701008',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,58,NULL),
('recorded','c29b23bf-d1bc-41d9-b795-5dc85c291af1','public-v4','cd50f84b-c3e9-47fa-aa07-81a99987a562',4,'192.0.2.0/24','192.0.2.254',0,NULL,NULL,NULL,13,NULL),
('recorded','c550f531-dfde-4229-85c0-f80b9da2b811','','0e4415da-21ad-46d5-89d8-ce1855856ab4',4,'10.1.1.0/24','10.1.1.1',0,NULL,NULL,NULL,22,NULL),
('recorded','c9b35d6c-248e-4efd-844a-3901af4b0deb','','3b2932b6-b7da-4a0a-83ab-06aa55b27c17',4,'10.4.0.0/24','10.4.0.1',0,NULL,NULL,NULL,66,NULL),
('recorded','d12a5ddb-4392-4f8c-aa45-d87e42f7b671','','0e4415da-21ad-46d5-89d8-ce1855856ab4',4,'10.1.2.0/24','10.1.2.1',0,NULL,NULL,NULL,24,NULL),
('recorded','e702a5fb-40e3-44e4-83e5-b2cd17dbda20','','904641e2-acba-4aac-9f9b-9ced8539c516',4,'10.3.0.0/24','10.3.0.1',0,NULL,NULL,NULL,52,NULL),
('recorded','f85245ba-6ac7-4103-94e0-2f0c6d7db5da','public-v6','cd50f84b-c3e9-47fa-aa07-81a99987a562',6,'2001:db8::/64','2001:db8::fe',0,NULL,NULL,NULL,14,NULL);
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
('6deba161-f03d-435a-aabb-a7868c47544a','recorded','','','subnet'),
('bd27beac-4be0-461f-bea8-7c5045967e36','recorded','','','cidr');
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
('c550f531-dfde-4229-85c0-f80b9da2b811','6deba161-f03d-435a-aabb-a7868c47544a'),
('d12a5ddb-4392-4f8c-aa45-d87e42f7b671','6deba161-f03d-435a-aabb-a7868c47544a'),
('10.210.0.0/24','bd27beac-4be0-461f-bea8-7c5045967e36'),
('10.210.1.0/24','bd27beac-4be0-461f-bea8-7c5045967e36');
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
('44cafec4-3ec2-4caf-8142-febcbfb960cf','recorded','6c680896-dd54-484f-98b7-6850951cd78c','ACTIVE','def115bf-11c4-4c14-a7a4-8cb787cd4f5e','6af86915-c2ad-4716-aed0-201d19ab7bdf','8bf74945-16d4-4ef4-a864-c31218701008','a0b2a329-5eb5-4db8-a12e-cc3db73da068'),
('80f078e7-0735-4e2d-aeb4-59cc2741b3d6','recorded','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','ACTIVE','0031e026-271f-4a5f-b9db-0874a9f31ec2','9d504a74-468d-44d3-8e47-51bcee909c79','fb45214b-29f9-4933-82cb-465c0182564f','497b3947-29f5-4d77-a471-679fb3307fa8'),
('8cb3c327-faa5-473a-b9f4-62b44bfc418f','recorded','278e38c0-15e3-4425-af64-9d3a010500c2','ACTIVE','b35019c6-5f49-4013-9914-ae8c10f61939','d6e45bf7-881f-49a9-9e9a-7b95ce578978','0111f19a-cbaf-4c09-8762-06f04f24148c','44485bbd-d6cc-4547-9a40-b932a016e5c3'),
('f64622e2-97fb-43a7-8e08-1eec53a13664','recorded','eccfbf53-f34d-4413-8cf6-cdceba7140fa','ACTIVE','8794440f-bae5-46ec-b71c-95abba661aed','e9b7b12f-648a-4290-8fa2-a3f9f981d497','19104ecb-10cf-48f9-ba08-7aece90d75fc','580a1005-2473-4994-917b-cbaed4e1179b'),
('f885fccc-4394-4c81-ab6b-918bd1227f46','recorded','92f0b710-ab57-4add-9561-fbe4a83f8ab7','ACTIVE','aea316fa-a4e9-4e20-8976-2d6ab609fa47','eb877b58-dc71-4489-8af8-45c50005de67','573aa778-2264-40f4-ba1a-879036d938f7','32d0c905-a8fb-4524-8447-de571cc86f34');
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
('recorded','1f97fc50-d850-4869-acd3-2903c3c4e427','group-mode','','PENDING_CREATE',1,NULL,'eccfbf53-f34d-4413-8cf6-cdceba7140fa','192.0.2.102','2001:db8::99',NULL),
('recorded','2e0f5817-20dc-4386-b6d5-4e449b352c9a','single','','PENDING_CREATE',1,'978fd584-b8d4-4a17-b54f-88a0f6bb3e91','278e38c0-15e3-4425-af64-9d3a010500c2','192.0.2.113','2001:db8::4c',NULL),
('recorded','3b83fe41-c949-4236-bbc0-e254ae5ed210','empty','','PENDING_CREATE',1,'e702a5fb-40e3-44e4-83e5-b2cd17dbda20','6c680896-dd54-484f-98b7-6850951cd78c','192.0.2.31','2001:db8::65',NULL),
('recorded','42bc9f1a-ae54-417c-8ac0-4e6ab6fa2da8','subnet-mode','','PENDING_CREATE',1,'5aaa03c7-8965-4918-9dbe-f85493d9e085','eccfbf53-f34d-4413-8cf6-cdceba7140fa','192.0.2.102','2001:db8::99',NULL),
('recorded','7293d299-619e-479f-878e-a27eac3d13e8','unscheduled','','PENDING_CREATE',1,'3038af21-0356-4e7d-b0a4-9ea10bad94cf','a6e9a4b9-e1e3-4e20-a519-c8cccd61325f','192.0.2.133','2001:db8::e',NULL),
('recorded','ae56f961-769f-4892-82e1-99418e673e89','elsewhere','','PENDING_CREATE',1,'c9b35d6c-248e-4efd-844a-3901af4b0deb','92f0b710-ab57-4add-9561-fbe4a83f8ab7','192.0.2.189','2001:db8::64',NULL);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
SET FOREIGN_KEY_CHECKS=1;
