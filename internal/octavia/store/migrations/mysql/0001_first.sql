-- MariaDB commits each of these at once, so each must bear repeating after a crash.
-- Keys are bytes, since its collations ignore case and trailing spaces.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS clock (
  id INT PRIMARY KEY,
  ticks BIGINT NOT NULL
) ENGINE=InnoDB;
INSERT IGNORE INTO clock VALUES (1, 0);

CREATE TABLE IF NOT EXISTS loadbalancers (
  id VARBINARY(64) PRIMARY KEY,
  project_id VARBINARY(1020) NOT NULL,
  tick BIGINT NOT NULL,
  tree LONGBLOB NOT NULL,
  remarks LONGBLOB NOT NULL,
  INDEX (project_id)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS objects (
  id VARBINARY(64) PRIMARY KEY,
  kind VARBINARY(32) NOT NULL,
  loadbalancer_id VARBINARY(64) NOT NULL,
  project_id VARBINARY(1020) NOT NULL,
  INDEX (loadbalancer_id),
  INDEX (project_id, kind)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS addresses (
  subnet_id VARBINARY(64) NOT NULL,
  address VARBINARY(64) NOT NULL,
  loadbalancer_id VARBINARY(64) NOT NULL,
  purpose VARBINARY(255) NOT NULL,
  PRIMARY KEY (subnet_id, address),
  INDEX (loadbalancer_id)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS amphorae (
  id VARBINARY(64) PRIMARY KEY,
  loadbalancer_id VARBINARY(64) NOT NULL,
  host VARBINARY(1020) NOT NULL,
  status VARBINARY(32) NOT NULL,
  document BLOB NOT NULL,
  INDEX (loadbalancer_id),
  INDEX (host),
  INDEX (status)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS documents (
  kind VARBINARY(32) NOT NULL,
  id VARBINARY(1020) NOT NULL,
  document MEDIUMBLOB NOT NULL,
  PRIMARY KEY (kind, id)
) ENGINE=InnoDB;
