BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE alerts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	site_id INTEGER,
	severity SMALLINT NOT NULL,
	title TEXT NOT NULL,
	since BIGINT NOT NULL,
	problems TEXT,
	acknowledged_at BIGINT,
	remind_at BIGINT,
	CONSTRAINT fk_alerts_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "alerts" VALUES(1,1,3,'http://127.0.0.1:9 now blocks Googlebot and Bingbot',1796117400000000,'[{"keys":["site_blocked:Googlebot","key_url_blocked:Googlebot:/","key_url_blocked:Googlebot:/pricing","site_blocked:Bingbot","key_url_blocked:Bingbot:/","key_url_blocked:Bingbot:/pricing","site_blocked:*","key_url_blocked:*:/","key_url_blocked:*:/pricing"],"finding":{"kind":"site_blocked","severity":"critical","message":"Googlebot, Bingbot and unnamed crawlers cannot crawl the site: line 2, Disallow: /","crawlers":["Googlebot","Bingbot","*"],"examples":["/"],"old_line":null,"new_line":2,"details":{"old_rule":null,"new_rule":"Disallow: /","still_open":[]}}}]',NULL,1796203800000000);
CREATE TABLE bodies (
	id INTEGER NOT NULL,
	sha256 BLOB NOT NULL,
	size INTEGER NOT NULL,
	deflated BLOB NOT NULL,
	CONSTRAINT pk_bodies PRIMARY KEY (id),
	CONSTRAINT uq_bodies_sha256 UNIQUE (sha256)
);
INSERT INTO "bodies" VALUES(1,X'6DA3AB17BC56CBD9259A0E25A8A9525154503F5BBD24DA4FB61A0DEF36C54618',73,X'78DA0B2D4E2DD24D4C4FCD2BB152D0E272C92C4ECCC9C92FB752D04F4CC9CDCCD3E70ACE2C49CD4D2CB052C828292928B6D2D74FAD48CC2DC849D54BCECFD52F8648EA55E4E67001009D0D1970');
INSERT INTO "bodies" VALUES(2,X'64D7D94833BFEA1CBB6EE2B37B16A50D6FE3064032E242AB7101E9A378251ECD',67,X'78DA0B2D4E2DD24D4C4FCD2BB152D0E272C92C4ECCC9C92FB752D0E70ACE2C49CD4D2CB052C828292928B6D2D74FAD48CC2DC849D54BCECFD52F8648EA55E4E6700100067D1738');
CREATE TABLE channels (
	name TEXT NOT NULL,
	lease_owner TEXT,
	hold_until BIGINT,
	last_sent_at BIGINT,
	failing_since BIGINT,
	failed_at BIGINT,
	error TEXT,
	CONSTRAINT pk_channels PRIMARY KEY (name)
);
INSERT INTO "channels" VALUES('mail',NULL,NULL,1796117400000000,NULL,NULL,NULL);
INSERT INTO "channels" VALUES('hook',NULL,NULL,NULL,1796117400000000,1796117400000000,'HTTP 500 Internal Server Error');
CREATE TABLE counters (
	name TEXT NOT NULL,
	count INTEGER NOT NULL,
	CONSTRAINT pk_counters PRIMARY KEY (name)
);
INSERT INTO "counters" VALUES('ok',2);
INSERT INTO "counters" VALUES('unreachable',1);
CREATE TABLE deep_checks (
	site_id INTEGER NOT NULL,
	part TEXT NOT NULL,
	next_at BIGINT NOT NULL,
	lease_owner TEXT,
	listed_by INTEGER,
	expect TEXT NOT NULL,
	probe_as TEXT,
	key_urls TEXT,
	memory TEXT,
	kept BLOB,
	CONSTRAINT pk_deep_checks PRIMARY KEY (site_id, part),
	CONSTRAINT fk_deep_checks_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
CREATE TABLE deliveries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	event_id INTEGER NOT NULL,
	channel TEXT NOT NULL,
	site_id INTEGER,
	event_at BIGINT NOT NULL,
	severity SMALLINT NOT NULL,
	only_sites TEXT,
	digest BOOLEAN NOT NULL,
	state TEXT NOT NULL,
	queued_at BIGINT NOT NULL,
	next_attempt_at BIGINT NOT NULL,
	message_id TEXT,
	attempts INTEGER NOT NULL,
	accepted TEXT,
	error TEXT,
	sent_at BIGINT,
	CONSTRAINT fk_deliveries_event_id FOREIGN KEY(event_id) REFERENCES events (id) ON DELETE CASCADE
);
INSERT INTO "deliveries" VALUES(1,1,'mail',1,1796117400000000,3,NULL,0,'sent',1796117400000000,1796117400000000,'80e96bbb-5c25-4969-a702-73eaddb49486',1,NULL,NULL,1796117400000000);
INSERT INTO "deliveries" VALUES(2,1,'hook',1,1796117400000000,3,NULL,0,'waiting',1796117400000000,1796117401440507,NULL,1,NULL,'HTTP 500 Internal Server Error',NULL);
CREATE TABLE events (
	id INTEGER NOT NULL,
	uuid TEXT NOT NULL,
	alert_id INTEGER NOT NULL,
	type TEXT NOT NULL,
	at BIGINT NOT NULL,
	routing TEXT NOT NULL,
	data TEXT NOT NULL,
	CONSTRAINT pk_events PRIMARY KEY (id),
	CONSTRAINT fk_events_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES(1,'428e773e-ae2b-4f96-b02b-9232b53ef104',1,'alert.raised',1796117400000000,'routed','{"id":1,"site":"http://127.0.0.1:9","severity":"critical","title":"http://127.0.0.1:9 now blocks Googlebot and Bingbot","findings":[{"kind":"site_blocked","severity":"critical","message":"Googlebot, Bingbot and unnamed crawlers can no longer crawl the site: line 2, Disallow: /","crawlers":["Googlebot","Bingbot","*"],"examples":["/"],"old_line":null,"new_line":2,"details":{"old_rule":null,"new_rule":"Disallow: /","count":1,"changes":[{"example":"/","old_line":null,"new_line":2,"old_rule":null,"new_rule":"Disallow: /"}],"still_open":[]}},{"kind":"site_blocked","severity":"warning","message":"Googlebot-Image, Applebot and 33 more can no longer crawl the site: line 2, Disallow: /","crawlers":["Googlebot-Image","Googlebot-Video","Googlebot-News","Google-CloudVertexBot","Google-Extended","Storebot-Google","Applebot","Applebot-Extended","YandexBot","YandexImages","Slurp","Baiduspider","Baiduspider-image","DuckDuckBot","DuckAssistBot","GPTBot","OAI-SearchBot","ChatGPT-User","ClaudeBot","Claude-SearchBot","Claude-User","PerplexityBot","meta-externalagent","meta-webindexer","meta-externalfetcher","facebookexternalhit","Amazonbot","Amzn-SearchBot","Amzn-User","MistralAI-User","CCBot","Bytespider","Twitterbot","LinkedInBot","Pinterestbot"],"examples":["/"],"old_line":null,"new_line":2,"details":{"old_rule":null,"new_rule":"Disallow: /","count":1,"changes":[{"example":"/","old_line":null,"new_line":2,"old_rule":null,"new_rule":"Disallow: /"}],"still_open":[]}},{"kind":"site_blocked","severity":"info","message":"Google-InspectionTool, msnbot and 8 more can no longer crawl the site: line 2, Disallow: /","crawlers":["Google-InspectionTool","GoogleOther","GoogleOther-Image","GoogleOther-Video","msnbot","archive.org_bot","ia_archiver","AhrefsBot","SemrushBot","MJ12bot"],"examples":["/"],"old_line":null,"new_line":2,"details":{"old_rule":null,"new_rule":"Disallow: /","count":1,"changes":[{"example":"/","old_line":null,"new_line":2,"old_rule":null,"new_rule":"Disallow: /"}],"still_open":[]}}],"notes":[],"old_version":1,"new_version":2,"last_well_at":"2026-12-01T09:00:00Z","duration_seconds":null,"resolves":[],"command":"watcher diff http://127.0.0.1:9 1 2","url":null}');
CREATE TABLE moments (
	name TEXT NOT NULL,
	at BIGINT NOT NULL,
	CONSTRAINT pk_moments PRIMARY KEY (name)
);
INSERT INTO "moments" VALUES('last_check',1796117400000000);
INSERT INTO "moments" VALUES('network_seen',1796117400000000);
CREATE TABLE mutes (
	id INTEGER NOT NULL,
	site_id INTEGER,
	tag TEXT,
	until BIGINT NOT NULL,
	CONSTRAINT pk_mutes PRIMARY KEY (id),
	CONSTRAINT fk_mutes_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
CREATE TABLE processes (
	id TEXT NOT NULL,
	daemon BOOLEAN NOT NULL,
	host TEXT NOT NULL,
	pid INTEGER NOT NULL,
	started_at BIGINT NOT NULL,
	seen_at BIGINT NOT NULL,
	CONSTRAINT pk_processes PRIMARY KEY (id)
);
CREATE TABLE site_tags (
	site_id INTEGER NOT NULL,
	tag TEXT NOT NULL,
	CONSTRAINT pk_site_tags PRIMARY KEY (site_id, tag),
	CONSTRAINT fk_site_tags_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "site_tags" VALUES(1,'shop');
CREATE TABLE sites (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	origin TEXT NOT NULL,
	state TEXT NOT NULL,
	every_seconds INTEGER,
	expect TEXT NOT NULL,
	key_urls TEXT,
	notify TEXT,
	deep BOOLEAN NOT NULL,
	probe_as TEXT,
	typed BOOLEAN NOT NULL,
	lane SMALLINT NOT NULL,
	next_check_at BIGINT,
	lease_owner TEXT,
	revision INTEGER NOT NULL,
	last_checked_at BIGINT,
	last_well_at BIGINT,
	fetched_in_full_at BIGINT,
	etag TEXT,
	last_modified TEXT,
	validated_url TEXT,
	address TEXT,
	version_id INTEGER,
	span_id INTEGER,
	needs_baseline BOOLEAN NOT NULL,
	judged_by TEXT,
	memory TEXT,
	doubted_since BIGINT,
	condition TEXT,
	severity SMALLINT DEFAULT '0' NOT NULL,
	CONSTRAINT uq_sites_origin UNIQUE (origin)
);
INSERT INTO "sites" VALUES(1,'http://127.0.0.1:9','watching',3600,'open','["/pricing"]',NULL,0,NULL,1,0,1796120744725635,NULL,3,1796117400000000,1796115600000000,1796117400000000,NULL,NULL,NULL,'127.0.0.1',2,3,0,'849ae764','{"results":"x.","switches":[{"old":1,"new":2,"severity":"critical","age":0}]}',NULL,'site_blocked',3);
CREATE TABLE spans (
	id INTEGER NOT NULL,
	site_id INTEGER NOT NULL,
	version_id INTEGER,
	outcome TEXT NOT NULL,
	http_status SMALLINT,
	detail TEXT,
	source TEXT,
	first_seen BIGINT NOT NULL,
	last_seen BIGINT NOT NULL,
	checks INTEGER NOT NULL,
	grace_seconds INTEGER NOT NULL,
	CONSTRAINT pk_spans PRIMARY KEY (id),
	CONSTRAINT fk_spans_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE,
	CONSTRAINT fk_spans_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE
);
INSERT INTO "spans" VALUES(1,1,1,'ok',200,NULL,NULL,1796115600000000,1796115600000000,1,10800);
INSERT INTO "spans" VALUES(2,1,NULL,'unreachable',503,'HTTP 503 Service Unavailable',NULL,1796116500000000,1796116500000000,1,10800);
INSERT INTO "spans" VALUES(3,1,2,'ok',200,NULL,NULL,1796117400000000,1796117400000000,1,10800);
CREATE TABLE versions (
	id INTEGER NOT NULL,
	site_id INTEGER NOT NULL,
	number INTEGER NOT NULL,
	first_seen BIGINT NOT NULL,
	outcome TEXT NOT NULL,
	body_id INTEGER,
	http_status SMALLINT,
	url TEXT,
	redirects TEXT,
	headers TEXT,
	truncated BOOLEAN NOT NULL,
	severity SMALLINT NOT NULL,
	summary TEXT,
	source TEXT NOT NULL,
	CONSTRAINT pk_versions PRIMARY KEY (id),
	CONSTRAINT fk_versions_body_id FOREIGN KEY(body_id) REFERENCES bodies (id),
	CONSTRAINT fk_versions_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE,
	CONSTRAINT uq_versions_site_id_number UNIQUE (site_id, number)
);
INSERT INTO "versions" VALUES(1,1,1,1796115600000000,'ok',1,200,'http://127.0.0.1:9/robots.txt',NULL,'[["server","test"],["date","Fri, 25 Dec 2026 11:22:44 GMT"],["content-type","text/plain"],["content-length","73"]]',0,0,NULL,'watcher');
INSERT INTO "versions" VALUES(2,1,2,1796117400000000,'ok',2,200,'http://127.0.0.1:9/robots.txt',NULL,'[["server","test"],["date","Fri, 25 Dec 2026 11:22:44 GMT"],["content-type","text/plain"],["content-length","67"]]',0,3,'Googlebot, Bingbot and unnamed crawlers can no longer crawl the site: line 2, Disallow: /','watcher');
CREATE INDEX ix_sites_deep ON sites (id) WHERE deep;
CREATE INDEX ix_sites_default_pace ON sites (next_check_at) WHERE every_seconds IS NULL AND lease_owner IS NULL AND lane < 1;
CREATE INDEX ix_sites_doubted ON sites (doubted_since) WHERE doubted_since IS NOT NULL;
CREATE INDEX ix_sites_lane_next_check_at ON sites (lane, next_check_at);
CREATE INDEX ix_sites_problems ON sites (severity, origin) WHERE condition IS NOT NULL;
CREATE INDEX ix_sites_state_origin ON sites (state, origin);
CREATE INDEX ix_alerts_open ON alerts (site_id) WHERE problems IS NOT NULL;
CREATE INDEX ix_alerts_reminders ON alerts (remind_at) WHERE remind_at IS NOT NULL;
CREATE INDEX ix_alerts_site_id ON alerts (site_id);
CREATE INDEX ix_deep_checks_part_next_at ON deep_checks (part, next_at);
CREATE INDEX ix_mutes_site_id ON mutes (site_id);
CREATE INDEX ix_site_tags_tag_site_id ON site_tags (tag, site_id);
CREATE INDEX ix_versions_body_id ON versions (body_id);
CREATE INDEX ix_versions_changes ON versions (first_seen) WHERE summary IS NOT NULL;
CREATE INDEX ix_versions_site_id_first_seen ON versions (site_id, first_seen);
CREATE INDEX ix_events_alert_id ON events (alert_id);
CREATE INDEX ix_events_routing ON events (routing);
CREATE INDEX ix_spans_site_id_first_seen ON spans (site_id, first_seen);
CREATE INDEX ix_spans_version_id ON spans (version_id);
CREATE INDEX ix_deliveries_event_id ON deliveries (event_id);
CREATE INDEX ix_deliveries_state_channel_site_id ON deliveries (state, channel, site_id);
CREATE INDEX ix_deliveries_state_next_attempt_at ON deliveries (state, next_attempt_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sites',1);
INSERT INTO "sqlite_sequence" VALUES('alerts',1);
INSERT INTO "sqlite_sequence" VALUES('deliveries',2);
COMMIT;
