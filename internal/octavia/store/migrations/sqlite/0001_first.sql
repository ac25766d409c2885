-- +goose Up
CREATE TABLE clock (
  id INTEGER PRIMARY KEY,
  ticks INTEGER NOT NULL
) STRICT;
INSERT INTO clock VALUES (1, 0);

CREATE TABLE loadbalancers (
  id TEXT PRIMARY KEY,
  project_id TEXT NOT NULL,
  tick INTEGER NOT NULL,
  tree BLOB NOT NULL,
  remarks BLOB NOT NULL
) STRICT;
CREATE INDEX loadbalancers_by_project ON loadbalancers (project_id);

CREATE TABLE objects (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  loadbalancer_id TEXT NOT NULL,
  project_id TEXT NOT NULL
) STRICT;
CREATE INDEX objects_by_loadbalancer ON objects (loadbalancer_id);
CREATE INDEX objects_by_project ON objects (project_id, kind);

CREATE TABLE addresses (
  subnet_id TEXT NOT NULL,
  address TEXT NOT NULL,
  loadbalancer_id TEXT NOT NULL,
  purpose TEXT NOT NULL,
  PRIMARY KEY (subnet_id, address)
) STRICT;
CREATE INDEX addresses_by_loadbalancer ON addresses (loadbalancer_id);

CREATE TABLE amphorae (
  id TEXT PRIMARY KEY,
  loadbalancer_id TEXT NOT NULL,
  host TEXT NOT NULL,
  status TEXT NOT NULL,
  document BLOB NOT NULL
) STRICT;
CREATE INDEX amphorae_by_loadbalancer ON amphorae (loadbalancer_id);
CREATE INDEX amphorae_by_host ON amphorae (host);
CREATE INDEX amphorae_by_status ON amphorae (status);

CREATE TABLE documents (
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  document BLOB NOT NULL,
  PRIMARY KEY (kind, id)
) STRICT;
