BEGIN TRANSACTION;
CREATE TABLE activity (
	id INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	action TEXT NOT NULL, 
	"by" TEXT NOT NULL, 
	by_tags TEXT, 
	site_id INTEGER, 
	tag TEXT, 
	alert_id INTEGER, 
	version INTEGER, 
	until BIGINT, 
	note TEXT, 
	changes TEXT, 
	CONSTRAINT pk_activity PRIMARY KEY (id), 
	CONSTRAINT fk_activity_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "activity" VALUES(1,1797724800000000,'edited','the command line',NULL,1,NULL,NULL,NULL,NULL,NULL,'{"tags":[["a"],["a","b"]]}');
INSERT INTO "activity" VALUES(2,1797724800000000,'edited','b','["b"]',1,NULL,NULL,NULL,NULL,NULL,'{"notify":[["boss@a.example"],["boss@a.example","b@b.example"]]}');
INSERT INTO "activity" VALUES(3,1797724800000000,'edited','the command line',NULL,2,NULL,NULL,NULL,NULL,NULL,'{"tags":[["b"],["a"]],"notify":[["boss@b.example"],["boss@b.example","boss@a.example"]]}');
INSERT INTO "activity" VALUES(4,1797726600000000,'acknowledged','b','["b"]',1,NULL,1,NULL,NULL,'B-SECRET acknowledged',NULL);
INSERT INTO "activity" VALUES(5,1797727500000000,'approved','b','["b"]',1,NULL,NULL,2,NULL,'B-SECRET approved',NULL);
INSERT INTO "activity" VALUES(6,1797729300000000,'approved','the command line',NULL,1,NULL,NULL,3,NULL,'For everyone',NULL);
INSERT INTO "activity" VALUES(7,1797729300000000,'muted','the command line',NULL,3,NULL,NULL,NULL,1800321300000000,NULL,NULL);
INSERT INTO "activity" VALUES(8,1797729300000000,'approved','the command line',NULL,3,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "activity" VALUES(9,1797729300000000,'removed','the command line',NULL,3,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
CREATE TABLE alerts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	site_id INTEGER, 
	severity SMALLINT NOT NULL, 
	title TEXT NOT NULL, 
	since BIGINT NOT NULL, 
	problems TEXT, 
	acknowledged_at BIGINT, 
	remind_at BIGINT, note TEXT, 
	CONSTRAINT fk_alerts_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "alerts" VALUES(1,1,2,'http://shared.invalid now blocks everything under /blog/ for Googlebot and Bingbot',1797725700000000,NULL,1797726600000000,NULL,'B-SECRET acknowledged');
INSERT INTO "alerts" VALUES(2,1,2,'http://shared.invalid now blocks everything under /news/ for Googlebot and Bingbot',1797728400000000,NULL,NULL,NULL,NULL);
CREATE TABLE approvals (
	id INTEGER NOT NULL, 
	site_id INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	note TEXT, 
	version INTEGER, 
	body BLOB, 
	CONSTRAINT pk_approvals PRIMARY KEY (id), 
	CONSTRAINT fk_approvals_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "approvals" VALUES(1,1,1797727500000000,'B-SECRET approved',2,NULL);
INSERT INTO "approvals" VALUES(2,1,1797729300000000,'For everyone',3,NULL);
INSERT INTO "approvals" VALUES(3,3,1797729300000000,NULL,NULL,X'557365722D6167656E743A202A0A446973616C6C6F773A202F0A536974656D61703A2068747470733A2F2F6578616D706C652E636F6D2F736974656D61702E786D6C0A');
CREATE TABLE bodies (
	id INTEGER NOT NULL, 
	sha256 BLOB NOT NULL, 
	size INTEGER NOT NULL, 
	deflated BLOB NOT NULL, base_id INTEGER, depth SMALLINT, 
	CONSTRAINT pk_bodies PRIMARY KEY (id), 
	CONSTRAINT uq_bodies_sha256 UNIQUE (sha256)
);
INSERT INTO "bodies" VALUES(1,X'050AB69A55A62F3FAAE322265CEE963113DBAF8F6334A4613D1F517C60131544',108,X'78DA4DCB310AC0200C40D1DD5338176A76E7DEA0F400C1862A242A26508FDFA18BEB7FFC4B69ECF850B5E837771445E6F6460F784BA9E0CE6224D8A3CF665D23004D94CE145213D01FC3145ED784C3600D4A3852761FF32F2563',NULL,0);
INSERT INTO "bodies" VALUES(2,X'A46A5E7C4CCC1B889D5D8AEA85952EA68727F25C1E0ABBDDE74B0D9637CC00E7',125,X'28B52FFD207D7D000030626C6F672F0A02003506A437C540',1,1);
INSERT INTO "bodies" VALUES(3,X'9636BF7DA41CC9E6959C6D0D902B2AFC2C1FFE960A04945179C87BC9D04DCD8B',142,X'28B52FFD208E7D0000306E6577732F0A020034066840FA80',2,2);
CREATE TABLE channels (
	name TEXT NOT NULL, 
	lease_owner TEXT, 
	hold_until BIGINT, 
	last_sent_at BIGINT, 
	failing_since BIGINT, 
	failed_at BIGINT, 
	error TEXT, summaries TEXT, 
	CONSTRAINT pk_channels PRIMARY KEY (name)
);
CREATE TABLE counters (
	name TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	CONSTRAINT pk_counters PRIMARY KEY (name)
);
INSERT INTO "counters" VALUES('ok',12);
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
CREATE TABLE "deliveries" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	event_id INTEGER, 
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
	held BOOLEAN DEFAULT 0 NOT NULL, 
	summary TEXT, 
	CONSTRAINT fk_deliveries_event_id FOREIGN KEY(event_id) REFERENCES events (id) ON DELETE CASCADE
);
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
INSERT INTO "events" VALUES(1,'95c3ef85-0951-4a73-a643-14894f3e19b1',1,'alert.raised',1797725700000000,'pending','{"id":1,"site":"http://shared.invalid","severity":"warning","title":"http://shared.invalid now blocks everything under /blog/ for Googlebot and Bingbot","findings":[{"kind":"paths_blocked","severity":"warning","routine":false,"message":"Googlebot, Bingbot and other crawlers can no longer crawl anything under /blog/: line 6, Disallow: /blog/","crawlers":["Googlebot","Bingbot","*","Googlebot-Image","Googlebot-Video","Googlebot-News","Storebot-Google","Applebot","YandexBot","YandexImages","Yeti","Slurp","SeznamBot","Qwantbot","Baiduspider","Baiduspider-image","DuckDuckBot"],"examples":["/blog/"],"old_line":null,"new_line":6,"details":{"old_rule":null,"new_rule":"Disallow: /blog/","count":1,"changes":[{"example":"/blog/","old_line":null,"new_line":6,"old_rule":null,"new_rule":"Disallow: /blog/"}],"reach":"everything under /blog/"}},{"kind":"paths_blocked","severity":"info","routine":true,"message":"facebookexternalhit, Twitterbot, LinkedInBot, Pinterestbot, WhatsApp, TelegramBot, Discordbot and 51 other crawlers can no longer crawl anything under /blog/: line 6, Disallow: /blog/","crawlers":["facebookexternalhit","Twitterbot","LinkedInBot","Pinterestbot","WhatsApp","TelegramBot","Discordbot","DuckAssistBot","OAI-SearchBot","Claude-SearchBot","PerplexityBot","meta-webindexer","Amzn-SearchBot","MistralAI-Index","PetalBot","ImagesiftBot","YouBot","Google-CloudVertexBot","ChatGPT-User","Claude-User","meta-externalfetcher","Amzn-User","MistralAI-User","cohere-ai","Google-Extended","Applebot-Extended","GPTBot","ClaudeBot","anthropic-ai","Claude-Web","meta-externalagent","FacebookBot","Amazonbot","MistralAI-Training","CCBot","Bytespider","TikTokSpider","AI2Bot","Ai2Bot-Dolma","cohere-training-data-crawler","DeepSeekBot","Diffbot","PanguBot","ICC-Crawler","Timpibot","Webzio-Extended","omgili","omgilibot","archive.org_bot","ia_archiver","AhrefsBot","SemrushBot","MJ12bot","Google-InspectionTool","GoogleOther","GoogleOther-Image","GoogleOther-Video","msnbot"],"examples":["/blog/"],"old_line":null,"new_line":6,"details":{"old_rule":null,"new_rule":"Disallow: /blog/","count":1,"changes":[{"example":"/blog/","old_line":null,"new_line":6,"old_rule":null,"new_rule":"Disallow: /blog/"}],"reach":"everything under /blog/"}}],"notes":["If this was intended: watcher approve http://shared.invalid"],"old_version":1,"new_version":2,"last_well_at":"2026-12-20T00:00:00Z","duration_seconds":null,"resolves":[],"command":"watcher diff http://shared.invalid 1 2","url":null,"routine":false,"approved":false,"fix":{"version":2,"edits":[{"op":"remove","line":6,"text":"Disallow: /blog/"}],"more_edits":0,"restores":null,"notes":[],"keeps_ai_blocks":false},"consequence":"those pages can drop out of Google and Bing","reply":"http://shared.invalid/robots.txt answers HTTP 200 OK, with 125 bytes of text/plain.","expect":"open"}');
INSERT INTO "events" VALUES(2,'41de4880-cb65-4364-8f0c-a85caea04125',1,'alert.resolved',1797727500000000,'pending','{"id":1,"site":"http://shared.invalid","severity":"warning","title":"http://shared.invalid: version 2 of its robots.txt was approved, after 30m","findings":[],"notes":["This version was approved on 2026-12-20 00:45:00 UTC, with the note: B-SECRET approved","The alert was: http://shared.invalid now blocks everything under /blog/ for Googlebot and Bingbot."],"old_version":null,"new_version":2,"last_well_at":null,"duration_seconds":1800,"resolves":[],"command":"watcher history http://shared.invalid","url":null,"routine":false,"approved":true,"fix":null,"consequence":null,"reply":null,"expect":"open"}');
INSERT INTO "events" VALUES(3,'84545b27-7bea-48ac-abc2-57933c0f103d',2,'alert.raised',1797728400000000,'pending','{"id":2,"site":"http://shared.invalid","severity":"warning","title":"http://shared.invalid now blocks everything under /news/ for Googlebot and Bingbot","findings":[{"kind":"paths_blocked","severity":"warning","routine":false,"message":"Googlebot, Bingbot and other crawlers can no longer crawl anything under /news/: line 7, Disallow: /news/","crawlers":["Googlebot","Bingbot","*","Googlebot-Image","Googlebot-Video","Googlebot-News","Storebot-Google","Applebot","YandexBot","YandexImages","Yeti","Slurp","SeznamBot","Qwantbot","Baiduspider","Baiduspider-image","DuckDuckBot"],"examples":["/news/"],"old_line":null,"new_line":7,"details":{"old_rule":null,"new_rule":"Disallow: /news/","count":1,"changes":[{"example":"/news/","old_line":null,"new_line":7,"old_rule":null,"new_rule":"Disallow: /news/"}],"reach":"everything under /news/"}},{"kind":"paths_blocked","severity":"info","routine":true,"message":"facebookexternalhit, Twitterbot, LinkedInBot, Pinterestbot, WhatsApp, TelegramBot, Discordbot and 51 other crawlers can no longer crawl anything under /news/: line 7, Disallow: /news/","crawlers":["facebookexternalhit","Twitterbot","LinkedInBot","Pinterestbot","WhatsApp","TelegramBot","Discordbot","DuckAssistBot","OAI-SearchBot","Claude-SearchBot","PerplexityBot","meta-webindexer","Amzn-SearchBot","MistralAI-Index","PetalBot","ImagesiftBot","YouBot","Google-CloudVertexBot","ChatGPT-User","Claude-User","meta-externalfetcher","Amzn-User","MistralAI-User","cohere-ai","Google-Extended","Applebot-Extended","GPTBot","ClaudeBot","anthropic-ai","Claude-Web","meta-externalagent","FacebookBot","Amazonbot","MistralAI-Training","CCBot","Bytespider","TikTokSpider","AI2Bot","Ai2Bot-Dolma","cohere-training-data-crawler","DeepSeekBot","Diffbot","PanguBot","ICC-Crawler","Timpibot","Webzio-Extended","omgili","omgilibot","archive.org_bot","ia_archiver","AhrefsBot","SemrushBot","MJ12bot","Google-InspectionTool","GoogleOther","GoogleOther-Image","GoogleOther-Video","msnbot"],"examples":["/news/"],"old_line":null,"new_line":7,"details":{"old_rule":null,"new_rule":"Disallow: /news/","count":1,"changes":[{"example":"/news/","old_line":null,"new_line":7,"old_rule":null,"new_rule":"Disallow: /news/"}],"reach":"everything under /news/"}}],"notes":["If this was intended: watcher approve http://shared.invalid"],"old_version":2,"new_version":3,"last_well_at":"2026-12-20T00:00:00Z","duration_seconds":null,"resolves":[],"command":"watcher diff http://shared.invalid 2 3","url":null,"routine":false,"approved":false,"fix":{"version":3,"edits":[{"op":"remove","line":7,"text":"Disallow: /news/"}],"more_edits":0,"restores":null,"notes":[],"keeps_ai_blocks":false},"consequence":"those pages can drop out of Google and Bing","reply":"http://shared.invalid/robots.txt answers HTTP 200 OK, with 142 bytes of text/plain.","expect":"open"}');
INSERT INTO "events" VALUES(4,'5329ee3b-b098-40e9-9686-b7f25bf6ec14',2,'alert.resolved',1797729300000000,'pending','{"id":2,"site":"http://shared.invalid","severity":"warning","title":"http://shared.invalid: version 3 of its robots.txt was approved, after 15m","findings":[],"notes":["This version was approved on 2026-12-20 01:15:00 UTC, with the note: For everyone","The alert was: http://shared.invalid now blocks everything under /news/ for Googlebot and Bingbot."],"old_version":null,"new_version":3,"last_well_at":null,"duration_seconds":900,"resolves":[],"command":"watcher history http://shared.invalid","url":null,"routine":false,"approved":true,"fix":null,"consequence":null,"reply":null,"expect":"open"}');
CREATE TABLE moments (
	name TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	CONSTRAINT pk_moments PRIMARY KEY (name)
);
INSERT INTO "moments" VALUES('last_check',1797728400000000);
INSERT INTO "moments" VALUES('network_seen',1797728400000000);
INSERT INTO "moments" VALUES('last_pass',1797728400000000);
CREATE TABLE monitor_policy (
	id INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	path TEXT NOT NULL, 
	host TEXT NOT NULL, 
	role SMALLINT NOT NULL, 
	used_at BIGINT NOT NULL, 
	CONSTRAINT pk_monitor_policy PRIMARY KEY (id)
);
INSERT INTO "monitor_policy" VALUES(1,'{"critical_crawlers":["Googlebot","Bingbot","*"],"crawlers":[],"every":900,"deep_every":21600,"timezone":"UTC","send_at":"08:00","quiet_hours":[],"mail":false,"channels":{}}','/etc/watcher/w.toml','monitor',1,1797728400000000);
CREATE TABLE mutes (
	id INTEGER NOT NULL, 
	site_id INTEGER, 
	tag TEXT, 
	until BIGINT NOT NULL, since BIGINT, 
	CONSTRAINT pk_mutes PRIMARY KEY (id), 
	CONSTRAINT fk_mutes_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "mutes" VALUES(1,3,NULL,1800321300000000,1797729300000000);
CREATE TABLE processes (
	id TEXT NOT NULL, 
	daemon BOOLEAN NOT NULL, 
	host TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	started_at BIGINT NOT NULL, 
	seen_at BIGINT NOT NULL, 
	CONSTRAINT pk_processes PRIMARY KEY (id)
);
CREATE TABLE sign_in_links (
	secret_hash BLOB NOT NULL, 
	user_id INTEGER NOT NULL, 
	page TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	used BOOLEAN NOT NULL, 
	CONSTRAINT pk_sign_in_links PRIMARY KEY (secret_hash), 
	CONSTRAINT fk_sign_in_links_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE sign_ins (
	secret_hash BLOB NOT NULL, 
	user_id INTEGER, 
	expires_at BIGINT NOT NULL, 
	CONSTRAINT pk_sign_ins PRIMARY KEY (secret_hash), 
	CONSTRAINT fk_sign_ins_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE site_tags (
	site_id INTEGER NOT NULL, 
	tag TEXT NOT NULL, 
	CONSTRAINT pk_site_tags PRIMARY KEY (site_id, tag), 
	CONSTRAINT fk_site_tags_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "site_tags" VALUES(1,'a');
INSERT INTO "site_tags" VALUES(2,'a');
INSERT INTO "site_tags" VALUES(3,'a');
INSERT INTO "site_tags" VALUES(1,'b');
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
	severity SMALLINT DEFAULT '0' NOT NULL, strict BOOLEAN DEFAULT 0 NOT NULL, routine TEXT, good TEXT, fix TEXT, 
	CONSTRAINT uq_sites_origin UNIQUE (origin)
);
INSERT INTO "sites" VALUES(1,'http://shared.invalid','watching',NULL,'open',NULL,'["boss@a.example","b@b.example"]',0,NULL,1,0,1797728968206199,NULL,9,1797728400000000,1797724800000000,1797728400000000,NULL,NULL,NULL,'127.0.0.1',5,5,0,'849ae764',NULL,NULL,NULL,0,0,NULL,'{"first":3,"last":3}',NULL);
INSERT INTO "sites" VALUES(2,'http://moved.invalid','watching',NULL,'open',NULL,'["boss@b.example","boss@a.example"]',0,NULL,1,0,1797729254839681,NULL,5,1797728400000000,1797728400000000,1797728400000000,NULL,NULL,NULL,'127.0.0.1',2,2,0,'849ae764',NULL,NULL,NULL,0,0,NULL,'{"first":1,"last":1}',NULL);
INSERT INTO "sites" VALUES(3,'http://stopped.invalid','removed',NULL,'open','["/pricing"]',NULL,0,NULL,0,0,NULL,NULL,5,1797728400000000,1797728400000000,1797728400000000,NULL,NULL,NULL,'127.0.0.1',3,3,1,'849ae764',NULL,NULL,NULL,0,0,NULL,'{"first":1,"last":1}',NULL);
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
INSERT INTO "spans" VALUES(1,1,1,'ok',200,NULL,NULL,1797724800000000,1797724800000002,3,2700);
INSERT INTO "spans" VALUES(2,2,2,'ok',200,NULL,NULL,1797724800000000,1797728400000000,4,8100);
INSERT INTO "spans" VALUES(3,3,3,'ok',200,NULL,NULL,1797724800000000,1797728400000000,3,8100);
INSERT INTO "spans" VALUES(4,1,4,'ok',200,NULL,NULL,1797725700000000,1797725700000000,1,2700);
INSERT INTO "spans" VALUES(5,1,5,'ok',200,NULL,NULL,1797728400000000,1797728400000000,1,8100);
CREATE TABLE users (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	tags TEXT, 
	email TEXT, 
	timezone TEXT, 
	token_hash BLOB, 
	added_at BIGINT NOT NULL, 
	last_sign_in_at BIGINT, 
	CONSTRAINT pk_users PRIMARY KEY (id), 
	CONSTRAINT uq_users_name UNIQUE (name), 
	CONSTRAINT uq_users_email UNIQUE (email), 
	CONSTRAINT uq_users_token_hash UNIQUE (token_hash)
);
INSERT INTO "users" VALUES(1,'b','editor','["b"]','b@b.example',NULL,X'D34026E1701E893E2B4ACFAFDA8FAA4C9E0584FE510096644321EB34D3A050F0',1797724800000000,NULL);
INSERT INTO "users" VALUES(2,'a','editor','["a"]',NULL,NULL,X'944D76FC06F53E2036596D2E515D009DEF5F86FA50F75FE868EC4CADECACCF94',1797724800000000,NULL);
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
	source TEXT NOT NULL, routine BOOLEAN DEFAULT 0 NOT NULL, ignored_text BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_versions PRIMARY KEY (id), 
	CONSTRAINT fk_versions_body_id FOREIGN KEY(body_id) REFERENCES bodies (id), 
	CONSTRAINT fk_versions_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE, 
	CONSTRAINT uq_versions_site_id_number UNIQUE (site_id, number)
);
INSERT INTO "versions" VALUES(1,1,1,1797724800000000,'ok',1,200,'http://shared.invalid/robots.txt',NULL,'[["server","BaseHTTP/0.6 Python/3.11.7"],["date","Sat, 02 Jan 2027 13:28:07 GMT"],["content-type","text/plain"],["content-length","108"]]',0,0,NULL,'watcher',0,0);
INSERT INTO "versions" VALUES(2,2,1,1797724800000000,'ok',1,200,'http://moved.invalid/robots.txt',NULL,'[["server","BaseHTTP/0.6 Python/3.11.7"],["date","Sat, 02 Jan 2027 13:28:07 GMT"],["content-type","text/plain"],["content-length","108"]]',0,0,NULL,'watcher',0,0);
INSERT INTO "versions" VALUES(3,3,1,1797724800000000,'ok',1,200,'http://stopped.invalid/robots.txt',NULL,'[["server","BaseHTTP/0.6 Python/3.11.7"],["date","Sat, 02 Jan 2027 13:28:07 GMT"],["content-type","text/plain"],["content-length","108"]]',0,0,NULL,'watcher',0,0);
INSERT INTO "versions" VALUES(4,1,2,1797725700000000,'ok',2,200,'http://shared.invalid/robots.txt',NULL,'[["server","BaseHTTP/0.6 Python/3.11.7"],["date","Sat, 02 Jan 2027 13:28:08 GMT"],["content-type","text/plain"],["content-length","125"]]',0,2,'Googlebot, Bingbot and other crawlers can no longer crawl anything under /blog/: line 6, Disallow: /blog/','watcher',0,0);
INSERT INTO "versions" VALUES(5,1,3,1797728400000000,'ok',3,200,'http://shared.invalid/robots.txt',NULL,'[["server","BaseHTTP/0.6 Python/3.11.7"],["date","Sat, 02 Jan 2027 13:28:08 GMT"],["content-type","text/plain"],["content-length","142"]]',0,2,'Googlebot, Bingbot and other crawlers can no longer crawl anything under /news/: line 7, Disallow: /news/','watcher',0,0);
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
CREATE INDEX ix_approvals_site_id ON approvals (site_id);
CREATE INDEX ix_deliveries_state_channel_site_id ON deliveries (state, channel, site_id);
CREATE INDEX ix_deliveries_state_next_attempt_at ON deliveries (state, next_attempt_at);
CREATE INDEX ix_deliveries_event_id ON deliveries (event_id);
CREATE INDEX ix_activity_site_id ON activity (site_id);
CREATE INDEX ix_activity_tag ON activity (tag);
CREATE INDEX ix_sites_unknown ON sites (state) WHERE (needs_baseline OR doubted_since IS NOT NULL) AND condition IS NULL AND state = 'watching';
CREATE INDEX ix_sites_stopped ON sites (state, origin) WHERE state = 'removed' AND (last_checked_at IS NOT NULL OR span_id IS NULL);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('deliveries',0);
INSERT INTO "sqlite_sequence" VALUES('sites',3);
INSERT INTO "sqlite_sequence" VALUES('alerts',2);
COMMIT;
