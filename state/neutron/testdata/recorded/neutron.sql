SET NAMES utf8mb4; SET FOREIGN_KEY_CHECKS=0;
CREATE TABLE `alembic_version` (
  `version_num` varchar(32) NOT NULL,
  PRIMARY KEY (`version_num`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `alembic_version` VALUES
('5c85685d616d'),
('ad80a9f07c5c');
CREATE TABLE `alembic_version_vpnaas` (
  `version_num` varchar(32) NOT NULL,
  PRIMARY KEY (`version_num`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `alembic_version_vpnaas` VALUES
('b18aab30fddc'),
('e50641731f1a');
CREATE TABLE `externalnetworks` (
  `network_id` varchar(36) NOT NULL,
  `is_default` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`network_id`),
  CONSTRAINT `externalnetworks_ibfk_1` FOREIGN KEY (`network_id`) REFERENCES `networks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `externalnetworks` VALUES
('60308193-9c3b-464d-818c-04037beffa32',0);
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
INSERT INTO `ikepolicies` VALUES
('lab','13c7725e-952a-432a-a8d9-904d19ec6868','defaults','','sha1','aes-128','main','seconds',3600,'v1','group5'),
('lab','adfc8ede-3790-4d81-9c16-fae7ef899c78','legacy','','sha1','3des','main','seconds',3600,'v1','group2'),
('lab','bbc1e189-a9f5-458c-ae72-3934666330fa','modern','','sha256','aes-256','main','seconds',3600,'v2','group14');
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
INSERT INTO `ipallocations` VALUES
('14654361-dbdd-4298-81ed-ba49aaad8f35','192.0.2.30','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('14654361-dbdd-4298-81ed-ba49aaad8f35','2001:db8::b1','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('14a11b01-b92f-4140-8524-f2d594476ea9','169.254.0.1','fd55a103-005f-4b85-9023-e8b312f8a87c','939167f3-e383-447e-adc4-4fa1ef0353e1'),
('187d2adf-eb90-4e30-8c67-ae7e679656a0','169.254.0.1','e4e30587-d1bb-469a-959a-90efc220e819','600ce8de-7558-4829-8056-3bef1a04df35'),
('1d39ba8c-a294-49f3-8c7f-8fd391693f32','10.1.1.1','82fb2f7c-067e-4f1f-97c8-972045fb38ef','43ef7449-b321-4e30-acb6-e1e4eef51066'),
('23d448fb-3222-49c8-a79e-eb8dec32d4bc','169.254.0.2','e4e30587-d1bb-469a-959a-90efc220e819','600ce8de-7558-4829-8056-3bef1a04df35'),
('268218c7-ff41-450d-92f2-0b6907a38e83','10.2.0.1','0c4b6088-7337-4985-9050-3a1b8271455a','d93b725e-f82f-46b0-8284-ea7d840266d1'),
('274366c7-0aff-433b-9c9e-a9ea9717d2b2','169.254.0.1','810af314-3fef-49dc-a4b4-1dc86ef2a90a','eb480191-35e1-4fb1-b2d6-cb8468d68860'),
('2f39c0bd-fcef-4126-9bb8-bda2aed58e47','192.0.2.14','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('2f39c0bd-fcef-4126-9bb8-bda2aed58e47','2001:db8::44','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('307b4f2e-8848-4530-bd3b-928f9f9785d0','192.0.2.177','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('307b4f2e-8848-4530-bd3b-928f9f9785d0','2001:db8::ba','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('368d8bed-9e8d-465e-8638-ee7de0ef1ff3','169.254.0.1','791daeb6-5ed8-45b5-9c65-202e5fca6fec','76c9257a-00fe-4377-b971-78ed20511a8f'),
('48c0460c-e5a8-46aa-b5aa-66a2b4c4beb2','10.1.0.1','f584e98f-f126-4453-990e-5c6b46f45f13','43ef7449-b321-4e30-acb6-e1e4eef51066'),
('672e5eca-51b8-47d3-912b-4671264752fc','192.0.2.106','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('672e5eca-51b8-47d3-912b-4671264752fc','2001:db8::a9','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('777e510a-2fed-4822-81fc-3601e9f11872','169.254.0.2','810af314-3fef-49dc-a4b4-1dc86ef2a90a','eb480191-35e1-4fb1-b2d6-cb8468d68860'),
('8dab6cb3-bbbe-4ec5-8de4-ead166be7257','192.0.2.98','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('8dab6cb3-bbbe-4ec5-8de4-ead166be7257','2001:db8::1b','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('9a8b95bc-55a9-4cf3-b134-b2b1e022d5ff','192.0.2.101','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('9a8b95bc-55a9-4cf3-b134-b2b1e022d5ff','2001:db8::60','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('a9044633-5432-4671-8457-b6254aac22f7','192.0.2.159','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('a9044633-5432-4671-8457-b6254aac22f7','2001:db8::a0','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('af0e8d7d-8d44-493d-bcae-fba0d19d1aa9','192.0.2.196','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('af0e8d7d-8d44-493d-bcae-fba0d19d1aa9','2001:db8::6c','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('b46354e6-7b60-4a11-a084-f41c26b631ce','192.0.2.63','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('b46354e6-7b60-4a11-a084-f41c26b631ce','2001:db8::25','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('bb1be96e-d689-4cf8-9769-2198af51a8eb','169.254.0.2','fd55a103-005f-4b85-9023-e8b312f8a87c','939167f3-e383-447e-adc4-4fa1ef0353e1'),
('c071199a-071c-47e7-a29a-ba48c1b9c57a','169.254.0.2','791daeb6-5ed8-45b5-9c65-202e5fca6fec','76c9257a-00fe-4377-b971-78ed20511a8f'),
('c57268b3-65d6-45cf-8780-229f0d8c0673','192.0.2.100','5cad2d02-3497-49a2-aa68-7cd4264296fd','60308193-9c3b-464d-818c-04037beffa32'),
('c57268b3-65d6-45cf-8780-229f0d8c0673','2001:db8::9a','2a2898b9-054d-4947-b14f-e070b44a5c82','60308193-9c3b-464d-818c-04037beffa32'),
('d0ebf406-20bf-4315-be4d-477796d6caf1','10.3.0.1','7cc649eb-49c3-42c4-bc4d-d95137784f0c','c3ea9f94-a517-4543-8abb-17f5f17ae42a'),
('d365d837-8ccd-4f87-af77-5569040d3820','10.1.2.1','c950d122-1b7d-4bcd-8670-1123ffa68420','43ef7449-b321-4e30-acb6-e1e4eef51066'),
('eb14591d-5005-433d-b898-fb53193a9b5b','169.254.0.1','672f90d0-2473-4475-a192-f326ee7e41db','384d34a3-1b9a-41c6-abed-00bbaad00bf0'),
('ef425e8d-6ae4-4cc0-bf87-9303bf7cdd50','169.254.0.2','672f90d0-2473-4475-a192-f326ee7e41db','384d34a3-1b9a-41c6-abed-00bbaad00bf0'),
('f060444f-8d42-4f84-9e9e-f17f7ee2da13','10.4.0.1','3648148e-cb44-4d94-8412-e40716b573f8','d655ff12-92dd-46e7-b8cb-74af39f8d578'),
('f20f5f2e-3f08-4a53-834c-2d229287dd37','10.5.0.1','edfe9838-54ec-4202-87fc-837802275b85','d0bc292a-a97f-484c-a23b-9c9fdd6de255');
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
INSERT INTO `ipsec_site_connections` VALUES
('lab','0d663909-f8e2-43d5-a6ef-6249e8d44d9c','host-bits','','192.0.2.207','192.0.2.207','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','0e15ee9a-1a95-413e-897b-20e69459c2c6','ah-esp','','192.0.2.206','192.0.2.206','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','c36f280a-4d63-49a8-be4b-557035ee3056','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','37427b8b-182e-4c26-95d8-f23d6155015d','ipv6-peer','','2001:db8::200','2001:db8::200','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','50424fb8-c1f4-4f05-89ab-6bd2e824c99d','defaults','','192.0.2.201','192.0.2.201','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','4dd60ccc-f54e-4350-a86b-e5007762ba1a','13c7725e-952a-432a-a8d9-904d19ec6868',NULL,NULL,''),
('lab','51060280-12cc-454b-883c-76f8fbac4201','names','','192.0.2.202','peer.example.com','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,'192.0.2.99'),
('lab','5dcd982b-8f43-489b-a12a-12b4459197b5','single','','192.0.2.222','192.0.2.222','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'a53e6524-9328-4343-bd0b-4ee89ef1a076','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','620bafec-3c25-48e2-ab09-36900e47b554','legacy','','192.0.2.203','192.0.2.203','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','0de94197-0855-4ad8-ac71-c9624f53a016','adfc8ede-3790-4d81-9c16-fae7ef899c78',NULL,NULL,''),
('lab','83cc332c-35df-4ce6-8793-98d1b9974527','response-only','','192.0.2.205','192.0.2.205','static',1400,'response-only','psk','recorded-key','clear',10,40,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','9565d0e1-cdf3-46df-8296-90bdb4d455c2','elsewhere','','192.0.2.224','192.0.2.224','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c9df9b99-f008-49e9-93ff-0894f95bd860','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','a8ac4564-1602-4dce-8191-f2edde66b3f6','disabled','','192.0.2.204','192.0.2.204','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',0,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','b6ae2204-2791-457f-9866-8eda64838957','plain','','192.0.2.200','192.0.2.200','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','c00ef8e4-5bf0-4755-9f91-94356c6806f6','groups','','192.0.2.210','192.0.2.210','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'b8593592-63d3-4cc6-a042-e6f711eb5079','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa','d83979c2-8989-4f57-8656-f2a46daeab5d','a2a2c147-2495-44d0-b8e2-a7269e8e53f4',''),
('lab','cf4dcd70-2f51-48a2-8ed2-484bdab87bf0','unscheduled','','192.0.2.225','192.0.2.225','static',1500,'bi-directional','psk','recorded-key','hold',30,120,'PENDING_CREATE',1,'184d6e12-9158-4b2e-a53a-4b21a2619b6e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,''),
('lab','ef71cfd5-fc4b-463a-9ae7-b837b8f59d83','Zürich 東京','','192.0.2.208','192.0.2.208','static',1500,'bi-directional','psk','clé \"secrète\" 鍵','hold',30,120,'PENDING_CREATE',1,'c7f49bde-3497-4caa-bb95-8fc3f8aa073e','9f065b7d-5f9a-4093-9059-914a424a5dcd','bbc1e189-a9f5-458c-ae72-3934666330fa',NULL,NULL,'');
CREATE TABLE `ipsecpeercidrs` (
  `cidr` varchar(32) NOT NULL,
  `ipsec_site_connection_id` varchar(36) NOT NULL,
  PRIMARY KEY (`cidr`,`ipsec_site_connection_id`),
  KEY `ipsec_site_connection_id` (`ipsec_site_connection_id`),
  CONSTRAINT `ipsecpeercidrs_ibfk_1` FOREIGN KEY (`ipsec_site_connection_id`) REFERENCES `ipsec_site_connections` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `ipsecpeercidrs` VALUES
('10.207.0.5/24','0d663909-f8e2-43d5-a6ef-6249e8d44d9c'),
('10.206.0.0/24','0e15ee9a-1a95-413e-897b-20e69459c2c6'),
('10.209.0.0/24','37427b8b-182e-4c26-95d8-f23d6155015d'),
('10.201.0.0/24','50424fb8-c1f4-4f05-89ab-6bd2e824c99d'),
('10.202.0.0/24','51060280-12cc-454b-883c-76f8fbac4201'),
('10.222.0.0/24','5dcd982b-8f43-489b-a12a-12b4459197b5'),
('10.203.0.0/24','620bafec-3c25-48e2-ab09-36900e47b554'),
('10.205.0.0/24','83cc332c-35df-4ce6-8793-98d1b9974527'),
('10.224.0.0/24','9565d0e1-cdf3-46df-8296-90bdb4d455c2'),
('10.204.0.0/24','a8ac4564-1602-4dce-8191-f2edde66b3f6'),
('10.200.0.0/24','b6ae2204-2791-457f-9866-8eda64838957'),
('10.225.0.0/24','cf4dcd70-2f51-48a2-8ed2-484bdab87bf0'),
('10.208.0.0/24','ef71cfd5-fc4b-463a-9ae7-b837b8f59d83');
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
INSERT INTO `ipsecpolicies` VALUES
('lab','0de94197-0855-4ad8-ac71-c9624f53a016','legacy','','esp','sha1','3des','tunnel','seconds',3600,'group2'),
('lab','4dd60ccc-f54e-4350-a86b-e5007762ba1a','defaults','','esp','sha1','aes-128','tunnel','seconds',3600,'group5'),
('lab','9f065b7d-5f9a-4093-9059-914a424a5dcd','modern','','esp','sha256','aes-256','tunnel','seconds',3600,'group14'),
('lab','c36f280a-4d63-49a8-be4b-557035ee3056','ah-esp','','ah-esp','sha256','aes-256','tunnel','seconds',3600,'group14');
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
INSERT INTO `ml2_port_bindings` VALUES
('14654361-dbdd-4298-81ed-ba49aaad8f35','other','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('14a11b01-b92f-4140-8524-f2d594476ea9','','unbound','normal','','','ACTIVE'),
('187d2adf-eb90-4e30-8c67-ae7e679656a0','','unbound','normal','','','ACTIVE'),
('1d39ba8c-a294-49f3-8c7f-8fd391693f32','','unbound','normal','','','ACTIVE'),
('23d448fb-3222-49c8-a79e-eb8dec32d4bc','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('268218c7-ff41-450d-92f2-0b6907a38e83','','unbound','normal','','','ACTIVE'),
('274366c7-0aff-433b-9c9e-a9ea9717d2b2','','unbound','normal','','','ACTIVE'),
('2f39c0bd-fcef-4126-9bb8-bda2aed58e47','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('307b4f2e-8848-4530-bd3b-928f9f9785d0','other','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('368d8bed-9e8d-465e-8638-ee7de0ef1ff3','','unbound','normal','','','ACTIVE'),
('48c0460c-e5a8-46aa-b5aa-66a2b4c4beb2','','unbound','normal','','','ACTIVE'),
('672e5eca-51b8-47d3-912b-4671264752fc','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('777e510a-2fed-4822-81fc-3601e9f11872','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('8dab6cb3-bbbe-4ec5-8de4-ead166be7257','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('9a8b95bc-55a9-4cf3-b134-b2b1e022d5ff','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('a9044633-5432-4671-8457-b6254aac22f7','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('af0e8d7d-8d44-493d-bcae-fba0d19d1aa9','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('b46354e6-7b60-4a11-a084-f41c26b631ce','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('bb1be96e-d689-4cf8-9769-2198af51a8eb','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('c071199a-071c-47e7-a29a-ba48c1b9c57a','other','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('c57268b3-65d6-45cf-8780-229f0d8c0673','lab','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('d0ebf406-20bf-4315-be4d-477796d6caf1','','unbound','normal','','','ACTIVE'),
('d365d837-8ccd-4f87-af77-5569040d3820','','unbound','normal','','','ACTIVE'),
('eb14591d-5005-433d-b898-fb53193a9b5b','','unbound','normal','','','ACTIVE'),
('ef425e8d-6ae4-4cc0-bf87-9303bf7cdd50','other','ovs','normal','','{\"port_filter\": true, \"connectivity\": \"l2\", \"bridge_name\": \"br-int\", \"datapath_type\": \"netdev\"}','ACTIVE'),
('f060444f-8d42-4f84-9e9e-f17f7ee2da13','','unbound','normal','','','ACTIVE'),
('f20f5f2e-3f08-4a53-834c-2d229287dd37','','unbound','normal','','','ACTIVE');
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
INSERT INTO `networks` VALUES
('','384d34a3-1b9a-41c6-abed-00bbaad00bf0','vpn-transit-network-b6224b1b-2794-467d-baa9-4ae764e16d6f','ACTIVE',1,NULL,73,NULL,1442,NULL),
('lab','43ef7449-b321-4e30-acb6-e1e4eef51066','router-1','ACTIVE',1,NULL,14,NULL,1442,NULL),
('','600ce8de-7558-4829-8056-3bef1a04df35','vpn-transit-network-42e12b92-df03-435e-b769-bc91aa5745ed','ACTIVE',1,NULL,25,NULL,1442,NULL),
('lab','60308193-9c3b-464d-818c-04037beffa32','public','ACTIVE',1,NULL,10,NULL,1500,NULL),
('','76c9257a-00fe-4377-b971-78ed20511a8f','vpn-transit-network-52db54d6-b82e-4cc6-9d61-242b5eda9e40','ACTIVE',1,NULL,61,NULL,1442,NULL),
('','939167f3-e383-447e-adc4-4fa1ef0353e1','vpn-transit-network-546f281b-2d2e-4acd-80fa-50eead747027','ACTIVE',1,NULL,37,NULL,1442,NULL),
('lab','c3ea9f94-a517-4543-8abb-17f5f17ae42a','router-3','ACTIVE',1,NULL,42,NULL,1442,NULL),
('lab','d0bc292a-a97f-484c-a23b-9c9fdd6de255','router-5','ACTIVE',1,NULL,66,NULL,1442,NULL),
('lab','d655ff12-92dd-46e7-b8cb-74af39f8d578','router-4','ACTIVE',1,NULL,54,NULL,1442,NULL),
('lab','d93b725e-f82f-46b0-8284-ea7d840266d1','router-2','ACTIVE',1,NULL,30,NULL,1442,NULL),
('','eb480191-35e1-4fb1-b2d6-cb8468d68860','vpn-transit-network-eb4baee6-7749-43e1-b080-af190e7ef35e','ACTIVE',1,NULL,49,NULL,1442,NULL);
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
INSERT INTO `ports` VALUES
('','14654361-dbdd-4298-81ed-ba49aaad8f35','vpn-gw-52db54d6-b82e-4cc6-9d61-242b5eda9e40','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:3c:83:f7',1,'DOWN','52db54d6-b82e-4cc6-9d61-242b5eda9e40','network:vpn_router_gateway',60,'immediate'),
('lab','14a11b01-b92f-4140-8524-f2d594476ea9','','939167f3-e383-447e-adc4-4fa1ef0353e1','fa:16:3e:32:40:0e',1,'ACTIVE','546f281b-2d2e-4acd-80fa-50eead747027','network:router_interface',40,'immediate'),
('lab','187d2adf-eb90-4e30-8c67-ae7e679656a0','','600ce8de-7558-4829-8056-3bef1a04df35','fa:16:3e:b7:02:20',1,'ACTIVE','42e12b92-df03-435e-b769-bc91aa5745ed','network:router_interface',28,'immediate'),
('lab','1d39ba8c-a294-49f3-8c7f-8fd391693f32','','43ef7449-b321-4e30-acb6-e1e4eef51066','fa:16:3e:82:75:86',1,'ACTIVE','42e12b92-df03-435e-b769-bc91aa5745ed','network:router_interface',21,'immediate'),
('','23d448fb-3222-49c8-a79e-eb8dec32d4bc','vpn-ns-42e12b92-df03-435e-b769-bc91aa5745ed','600ce8de-7558-4829-8056-3bef1a04df35','fa:16:3e:0f:a7:b1',1,'DOWN','e4e30587-d1bb-469a-959a-90efc220e819','network:vpn_namespace',29,'immediate'),
('lab','268218c7-ff41-450d-92f2-0b6907a38e83','','d93b725e-f82f-46b0-8284-ea7d840266d1','fa:16:3e:35:92:8d',1,'ACTIVE','546f281b-2d2e-4acd-80fa-50eead747027','network:router_interface',35,'immediate'),
('lab','274366c7-0aff-433b-9c9e-a9ea9717d2b2','','eb480191-35e1-4fb1-b2d6-cb8468d68860','fa:16:3e:95:3b:3e',1,'ACTIVE','eb4baee6-7749-43e1-b080-af190e7ef35e','network:router_interface',52,'immediate'),
('','2f39c0bd-fcef-4126-9bb8-bda2aed58e47','','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:f8:fa:db',1,'ACTIVE','546f281b-2d2e-4acd-80fa-50eead747027','network:router_gateway',33,'immediate'),
('','307b4f2e-8848-4530-bd3b-928f9f9785d0','vpn-gw-b6224b1b-2794-467d-baa9-4ae764e16d6f','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:fc:f3:ed',1,'DOWN','b6224b1b-2794-467d-baa9-4ae764e16d6f','network:vpn_router_gateway',72,'immediate'),
('lab','368d8bed-9e8d-465e-8638-ee7de0ef1ff3','','76c9257a-00fe-4377-b971-78ed20511a8f','fa:16:3e:2e:c6:a7',1,'ACTIVE','52db54d6-b82e-4cc6-9d61-242b5eda9e40','network:router_interface',64,'immediate'),
('lab','48c0460c-e5a8-46aa-b5aa-66a2b4c4beb2','','43ef7449-b321-4e30-acb6-e1e4eef51066','fa:16:3e:a9:4d:ae',1,'ACTIVE','42e12b92-df03-435e-b769-bc91aa5745ed','network:router_interface',19,'immediate'),
('','672e5eca-51b8-47d3-912b-4671264752fc','','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:4c:d7:80',1,'ACTIVE','52db54d6-b82e-4cc6-9d61-242b5eda9e40','network:router_gateway',57,'immediate'),
('','777e510a-2fed-4822-81fc-3601e9f11872','vpn-ns-eb4baee6-7749-43e1-b080-af190e7ef35e','eb480191-35e1-4fb1-b2d6-cb8468d68860','fa:16:3e:41:3a:ff',1,'DOWN','810af314-3fef-49dc-a4b4-1dc86ef2a90a','network:vpn_namespace',53,'immediate'),
('','8dab6cb3-bbbe-4ec5-8de4-ead166be7257','vpn-gw-eb4baee6-7749-43e1-b080-af190e7ef35e','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:eb:6e:eb',1,'DOWN','eb4baee6-7749-43e1-b080-af190e7ef35e','network:vpn_router_gateway',48,'immediate'),
('','9a8b95bc-55a9-4cf3-b134-b2b1e022d5ff','vpn-gw-546f281b-2d2e-4acd-80fa-50eead747027','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:95:ff:b1',1,'DOWN','546f281b-2d2e-4acd-80fa-50eead747027','network:vpn_router_gateway',36,'immediate'),
('','a9044633-5432-4671-8457-b6254aac22f7','','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:ba:7f:a9',1,'ACTIVE','42e12b92-df03-435e-b769-bc91aa5745ed','network:router_gateway',17,'immediate'),
('','af0e8d7d-8d44-493d-bcae-fba0d19d1aa9','','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:53:4e:e3',1,'ACTIVE','eb4baee6-7749-43e1-b080-af190e7ef35e','network:router_gateway',45,'immediate'),
('','b46354e6-7b60-4a11-a084-f41c26b631ce','vpn-gw-42e12b92-df03-435e-b769-bc91aa5745ed','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:fd:72:89',1,'DOWN','42e12b92-df03-435e-b769-bc91aa5745ed','network:vpn_router_gateway',24,'immediate'),
('','bb1be96e-d689-4cf8-9769-2198af51a8eb','vpn-ns-546f281b-2d2e-4acd-80fa-50eead747027','939167f3-e383-447e-adc4-4fa1ef0353e1','fa:16:3e:f1:ee:5e',1,'DOWN','fd55a103-005f-4b85-9023-e8b312f8a87c','network:vpn_namespace',41,'immediate'),
('','c071199a-071c-47e7-a29a-ba48c1b9c57a','vpn-ns-52db54d6-b82e-4cc6-9d61-242b5eda9e40','76c9257a-00fe-4377-b971-78ed20511a8f','fa:16:3e:dc:5e:e3',1,'DOWN','791daeb6-5ed8-45b5-9c65-202e5fca6fec','network:vpn_namespace',65,'immediate'),
('','c57268b3-65d6-45cf-8780-229f0d8c0673','','60308193-9c3b-464d-818c-04037beffa32','fa:16:3e:30:07:bc',1,'ACTIVE','b6224b1b-2794-467d-baa9-4ae764e16d6f','network:router_gateway',69,'immediate'),
('lab','d0ebf406-20bf-4315-be4d-477796d6caf1','','c3ea9f94-a517-4543-8abb-17f5f17ae42a','fa:16:3e:14:3e:56',1,'ACTIVE','eb4baee6-7749-43e1-b080-af190e7ef35e','network:router_interface',47,'immediate'),
('lab','d365d837-8ccd-4f87-af77-5569040d3820','','43ef7449-b321-4e30-acb6-e1e4eef51066','fa:16:3e:72:89:83',1,'ACTIVE','42e12b92-df03-435e-b769-bc91aa5745ed','network:router_interface',23,'immediate'),
('lab','eb14591d-5005-433d-b898-fb53193a9b5b','','384d34a3-1b9a-41c6-abed-00bbaad00bf0','fa:16:3e:cd:f1:68',1,'ACTIVE','b6224b1b-2794-467d-baa9-4ae764e16d6f','network:router_interface',76,'immediate'),
('','ef425e8d-6ae4-4cc0-bf87-9303bf7cdd50','vpn-ns-b6224b1b-2794-467d-baa9-4ae764e16d6f','384d34a3-1b9a-41c6-abed-00bbaad00bf0','fa:16:3e:f4:c3:05',1,'DOWN','672f90d0-2473-4475-a192-f326ee7e41db','network:vpn_namespace',77,'immediate'),
('lab','f060444f-8d42-4f84-9e9e-f17f7ee2da13','','d655ff12-92dd-46e7-b8cb-74af39f8d578','fa:16:3e:2c:b2:1f',1,'ACTIVE','52db54d6-b82e-4cc6-9d61-242b5eda9e40','network:router_interface',59,'immediate'),
('lab','f20f5f2e-3f08-4a53-834c-2d229287dd37','','d0bc292a-a97f-484c-a23b-9c9fdd6de255','fa:16:3e:53:9a:cd',1,'ACTIVE','b6224b1b-2794-467d-baa9-4ae764e16d6f','network:router_interface',71,'immediate');
CREATE TABLE `routerports` (
  `router_id` varchar(36) NOT NULL,
  `port_id` varchar(36) NOT NULL,
  `port_type` varchar(255) DEFAULT NULL,
  PRIMARY KEY (`router_id`,`port_id`),
  UNIQUE KEY `uniq_routerports0port_id` (`port_id`),
  CONSTRAINT `routerports_ibfk_1` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`) ON DELETE CASCADE,
  CONSTRAINT `routerports_ibfk_2` FOREIGN KEY (`port_id`) REFERENCES `ports` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `routerports` VALUES
('42e12b92-df03-435e-b769-bc91aa5745ed','187d2adf-eb90-4e30-8c67-ae7e679656a0','network:router_interface'),
('42e12b92-df03-435e-b769-bc91aa5745ed','1d39ba8c-a294-49f3-8c7f-8fd391693f32','network:router_interface'),
('42e12b92-df03-435e-b769-bc91aa5745ed','48c0460c-e5a8-46aa-b5aa-66a2b4c4beb2','network:router_interface'),
('42e12b92-df03-435e-b769-bc91aa5745ed','a9044633-5432-4671-8457-b6254aac22f7','network:router_gateway'),
('42e12b92-df03-435e-b769-bc91aa5745ed','d365d837-8ccd-4f87-af77-5569040d3820','network:router_interface'),
('52db54d6-b82e-4cc6-9d61-242b5eda9e40','368d8bed-9e8d-465e-8638-ee7de0ef1ff3','network:router_interface'),
('52db54d6-b82e-4cc6-9d61-242b5eda9e40','672e5eca-51b8-47d3-912b-4671264752fc','network:router_gateway'),
('52db54d6-b82e-4cc6-9d61-242b5eda9e40','f060444f-8d42-4f84-9e9e-f17f7ee2da13','network:router_interface'),
('546f281b-2d2e-4acd-80fa-50eead747027','14a11b01-b92f-4140-8524-f2d594476ea9','network:router_interface'),
('546f281b-2d2e-4acd-80fa-50eead747027','268218c7-ff41-450d-92f2-0b6907a38e83','network:router_interface'),
('546f281b-2d2e-4acd-80fa-50eead747027','2f39c0bd-fcef-4126-9bb8-bda2aed58e47','network:router_gateway'),
('b6224b1b-2794-467d-baa9-4ae764e16d6f','c57268b3-65d6-45cf-8780-229f0d8c0673','network:router_gateway'),
('b6224b1b-2794-467d-baa9-4ae764e16d6f','eb14591d-5005-433d-b898-fb53193a9b5b','network:router_interface'),
('b6224b1b-2794-467d-baa9-4ae764e16d6f','f20f5f2e-3f08-4a53-834c-2d229287dd37','network:router_interface'),
('eb4baee6-7749-43e1-b080-af190e7ef35e','274366c7-0aff-433b-9c9e-a9ea9717d2b2','network:router_interface'),
('eb4baee6-7749-43e1-b080-af190e7ef35e','af0e8d7d-8d44-493d-bcae-fba0d19d1aa9','network:router_gateway'),
('eb4baee6-7749-43e1-b080-af190e7ef35e','d0ebf406-20bf-4315-be4d-477796d6caf1','network:router_interface');
CREATE TABLE `routerroutes` (
  `destination` varchar(64) NOT NULL,
  `nexthop` varchar(64) NOT NULL,
  `router_id` varchar(36) NOT NULL,
  PRIMARY KEY (`destination`,`nexthop`,`router_id`),
  KEY `router_id` (`router_id`),
  CONSTRAINT `routerroutes_ibfk_1` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `routerroutes` VALUES
('10.200.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.201.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.202.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.203.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.204.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.205.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.206.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.207.0.5/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.208.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.209.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.210.0.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.210.1.0/24','169.254.0.2','42e12b92-df03-435e-b769-bc91aa5745ed'),
('10.224.0.0/24','169.254.0.2','52db54d6-b82e-4cc6-9d61-242b5eda9e40'),
('10.222.0.0/24','169.254.0.2','546f281b-2d2e-4acd-80fa-50eead747027'),
('10.225.0.0/24','169.254.0.2','b6224b1b-2794-467d-baa9-4ae764e16d6f');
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
INSERT INTO `routers` VALUES
('lab','42e12b92-df03-435e-b769-bc91aa5745ed','router-1','ACTIVE',1,'a9044633-5432-4671-8457-b6254aac22f7',1,16,NULL),
('lab','52db54d6-b82e-4cc6-9d61-242b5eda9e40','router-4','ACTIVE',1,'672e5eca-51b8-47d3-912b-4671264752fc',1,56,NULL),
('lab','546f281b-2d2e-4acd-80fa-50eead747027','router-2','ACTIVE',1,'2f39c0bd-fcef-4126-9bb8-bda2aed58e47',1,32,NULL),
('lab','b6224b1b-2794-467d-baa9-4ae764e16d6f','router-5','ACTIVE',1,'c57268b3-65d6-45cf-8780-229f0d8c0673',1,68,NULL),
('lab','eb4baee6-7749-43e1-b080-af190e7ef35e','router-3','ACTIVE',1,'af0e8d7d-8d44-493d-bcae-fba0d19d1aa9',1,44,NULL);
CREATE TABLE `routervpnagentbindings` (
  `router_id` varchar(36) NOT NULL,
  `vpn_agent_id` varchar(36) NOT NULL,
  PRIMARY KEY (`router_id`,`vpn_agent_id`),
  UNIQUE KEY `router_id` (`router_id`),
  CONSTRAINT `routervpnagentbindings_ibfk_1` FOREIGN KEY (`router_id`) REFERENCES `routers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `routervpnagentbindings` VALUES
('42e12b92-df03-435e-b769-bc91aa5745ed','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4'),
('52db54d6-b82e-4cc6-9d61-242b5eda9e40','c4593c7c-0759-5817-a58c-bfbc090ae5b7'),
('546f281b-2d2e-4acd-80fa-50eead747027','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4'),
('eb4baee6-7749-43e1-b080-af190e7ef35e','b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4');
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
INSERT INTO `subnets` VALUES
('lab','0c4b6088-7337-4985-9050-3a1b8271455a','','d93b725e-f82f-46b0-8284-ea7d840266d1',4,'10.2.0.0/24','10.2.0.1',0,NULL,NULL,NULL,34,NULL),
('lab','2a2898b9-054d-4947-b14f-e070b44a5c82','public-v6','60308193-9c3b-464d-818c-04037beffa32',6,'2001:db8::/64','2001:db8::fe',0,NULL,NULL,NULL,13,NULL),
('lab','3648148e-cb44-4d94-8412-e40716b573f8','','d655ff12-92dd-46e7-b8cb-74af39f8d578',4,'10.4.0.0/24','10.4.0.1',0,NULL,NULL,NULL,58,NULL),
('lab','5cad2d02-3497-49a2-aa68-7cd4264296fd','public-v4','60308193-9c3b-464d-818c-04037beffa32',4,'192.0.2.0/24','192.0.2.254',0,NULL,NULL,NULL,12,NULL),
('lab','672f90d0-2473-4475-a192-f326ee7e41db','vpn-transit-subnet-b6224b1b-2794-467d-baa9-4ae764e16d6f','384d34a3-1b9a-41c6-abed-00bbaad00bf0',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,75,NULL),
('lab','791daeb6-5ed8-45b5-9c65-202e5fca6fec','vpn-transit-subnet-52db54d6-b82e-4cc6-9d61-242b5eda9e40','76c9257a-00fe-4377-b971-78ed20511a8f',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,63,NULL),
('lab','7cc649eb-49c3-42c4-bc4d-d95137784f0c','','c3ea9f94-a517-4543-8abb-17f5f17ae42a',4,'10.3.0.0/24','10.3.0.1',0,NULL,NULL,NULL,46,NULL),
('lab','810af314-3fef-49dc-a4b4-1dc86ef2a90a','vpn-transit-subnet-eb4baee6-7749-43e1-b080-af190e7ef35e','eb480191-35e1-4fb1-b2d6-cb8468d68860',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,51,NULL),
('lab','82fb2f7c-067e-4f1f-97c8-972045fb38ef','','43ef7449-b321-4e30-acb6-e1e4eef51066',4,'10.1.1.0/24','10.1.1.1',0,NULL,NULL,NULL,20,NULL),
('lab','c950d122-1b7d-4bcd-8670-1123ffa68420','','43ef7449-b321-4e30-acb6-e1e4eef51066',4,'10.1.2.0/24','10.1.2.1',0,NULL,NULL,NULL,22,NULL),
('lab','e4e30587-d1bb-469a-959a-90efc220e819','vpn-transit-subnet-42e12b92-df03-435e-b769-bc91aa5745ed','600ce8de-7558-4829-8056-3bef1a04df35',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,27,NULL),
('lab','edfe9838-54ec-4202-87fc-837802275b85','','d0bc292a-a97f-484c-a23b-9c9fdd6de255',4,'10.5.0.0/24','10.5.0.1',0,NULL,NULL,NULL,70,NULL),
('lab','f584e98f-f126-4453-990e-5c6b46f45f13','','43ef7449-b321-4e30-acb6-e1e4eef51066',4,'10.1.0.0/24','10.1.0.1',0,NULL,NULL,NULL,18,NULL),
('lab','fd55a103-005f-4b85-9023-e8b312f8a87c','vpn-transit-subnet-546f281b-2d2e-4acd-80fa-50eead747027','939167f3-e383-447e-adc4-4fa1ef0353e1',4,'169.254.0.0/28','169.254.0.1',0,NULL,NULL,NULL,39,NULL);
CREATE TABLE `vpn_endpoint_groups` (
  `id` varchar(36) NOT NULL,
  `project_id` varchar(255) DEFAULT NULL,
  `name` varchar(255) DEFAULT NULL,
  `description` varchar(255) DEFAULT NULL,
  `endpoint_type` enum('subnet','cidr','vlan','network','router') NOT NULL,
  PRIMARY KEY (`id`),
  KEY `ix_vpn_endpoint_groups_project_id` (`project_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `vpn_endpoint_groups` VALUES
('a2a2c147-2495-44d0-b8e2-a7269e8e53f4','lab','','','cidr'),
('d83979c2-8989-4f57-8656-f2a46daeab5d','lab','','','subnet');
CREATE TABLE `vpn_endpoints` (
  `endpoint` varchar(255) NOT NULL,
  `endpoint_group_id` varchar(36) NOT NULL,
  PRIMARY KEY (`endpoint`,`endpoint_group_id`),
  KEY `endpoint_group_id` (`endpoint_group_id`),
  CONSTRAINT `vpn_endpoints_ibfk_1` FOREIGN KEY (`endpoint_group_id`) REFERENCES `vpn_endpoint_groups` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_uca1400_ai_ci;
INSERT INTO `vpn_endpoints` VALUES
('10.210.0.0/24','a2a2c147-2495-44d0-b8e2-a7269e8e53f4'),
('10.210.1.0/24','a2a2c147-2495-44d0-b8e2-a7269e8e53f4'),
('82fb2f7c-067e-4f1f-97c8-972045fb38ef','d83979c2-8989-4f57-8656-f2a46daeab5d'),
('c950d122-1b7d-4bcd-8670-1123ffa68420','d83979c2-8989-4f57-8656-f2a46daeab5d');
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
INSERT INTO `vpn_ext_gws` VALUES
('21700190-7373-4485-98a2-b835c58fc230','lab','52db54d6-b82e-4cc6-9d61-242b5eda9e40','ACTIVE','14654361-dbdd-4298-81ed-ba49aaad8f35','c071199a-071c-47e7-a29a-ba48c1b9c57a','76c9257a-00fe-4377-b971-78ed20511a8f','791daeb6-5ed8-45b5-9c65-202e5fca6fec'),
('35ad2781-8149-469d-81a2-fc7c28f11566','lab','eb4baee6-7749-43e1-b080-af190e7ef35e','ACTIVE','8dab6cb3-bbbe-4ec5-8de4-ead166be7257','777e510a-2fed-4822-81fc-3601e9f11872','eb480191-35e1-4fb1-b2d6-cb8468d68860','810af314-3fef-49dc-a4b4-1dc86ef2a90a'),
('b0ccc245-a86f-4864-a783-44b8907ac231','lab','b6224b1b-2794-467d-baa9-4ae764e16d6f','ACTIVE','307b4f2e-8848-4530-bd3b-928f9f9785d0','ef425e8d-6ae4-4cc0-bf87-9303bf7cdd50','384d34a3-1b9a-41c6-abed-00bbaad00bf0','672f90d0-2473-4475-a192-f326ee7e41db'),
('b8d7b2ec-051c-4ca6-b001-0aaf65bdccc7','lab','42e12b92-df03-435e-b769-bc91aa5745ed','ACTIVE','b46354e6-7b60-4a11-a084-f41c26b631ce','23d448fb-3222-49c8-a79e-eb8dec32d4bc','600ce8de-7558-4829-8056-3bef1a04df35','e4e30587-d1bb-469a-959a-90efc220e819'),
('efa267f2-f9f1-4b37-9f0c-d3e1d50031f6','lab','546f281b-2d2e-4acd-80fa-50eead747027','ACTIVE','9a8b95bc-55a9-4cf3-b134-b2b1e022d5ff','bb1be96e-d689-4cf8-9769-2198af51a8eb','939167f3-e383-447e-adc4-4fa1ef0353e1','fd55a103-005f-4b85-9023-e8b312f8a87c');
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
INSERT INTO `vpnservices` VALUES
('lab','184d6e12-9158-4b2e-a53a-4b21a2619b6e','unscheduled','','PENDING_CREATE',1,'edfe9838-54ec-4202-87fc-837802275b85','b6224b1b-2794-467d-baa9-4ae764e16d6f','192.0.2.177','2001:db8::ba',NULL),
('lab','a53e6524-9328-4343-bd0b-4ee89ef1a076','single','','PENDING_CREATE',1,'0c4b6088-7337-4985-9050-3a1b8271455a','546f281b-2d2e-4acd-80fa-50eead747027','192.0.2.101','2001:db8::60',NULL),
('lab','b8593592-63d3-4cc6-a042-e6f711eb5079','group-mode','','PENDING_CREATE',1,NULL,'42e12b92-df03-435e-b769-bc91aa5745ed','192.0.2.63','2001:db8::25',NULL),
('lab','c7f49bde-3497-4caa-bb95-8fc3f8aa073e','subnet-mode','','PENDING_CREATE',1,'f584e98f-f126-4453-990e-5c6b46f45f13','42e12b92-df03-435e-b769-bc91aa5745ed','192.0.2.63','2001:db8::25',NULL),
('lab','c9df9b99-f008-49e9-93ff-0894f95bd860','elsewhere','','PENDING_CREATE',1,'3648148e-cb44-4d94-8412-e40716b573f8','52db54d6-b82e-4cc6-9d61-242b5eda9e40','192.0.2.30','2001:db8::b1',NULL),
('lab','dd98adf6-76d3-4e10-bff7-a773da3e5b0a','empty','','PENDING_CREATE',1,'7cc649eb-49c3-42c4-bc4d-d95137784f0c','eb4baee6-7749-43e1-b080-af190e7ef35e','192.0.2.98','2001:db8::1b',NULL);
SET FOREIGN_KEY_CHECKS=1;
