-- Multiplies the one published event into {events}, over the 25 days before it. Both databases run this.
-- Tenant t0 has 70% of them, t1 has 5%, and 998 others share the rest. Each tenant has ten endpoints.
BEGIN;
CREATE TEMPORARY TABLE seed AS SELECT key >> 21 AS at, size, arrival, body FROM events;
CREATE TEMPORARY TABLE plan AS
WITH RECURSIVE numbers (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < {events})
SELECT n, (SELECT at FROM seed) - ({events} + 1 - n) * (2160000000 / {events}) AS at,
    (SELECT key FROM endpoints WHERE id = 't' || CASE WHEN n % 20 < 14 THEN 0 WHEN n % 20 = 14 THEN 1 ELSE 2 + n / 20 % 998 END || '-' || (n % 9)) AS endpoint,
    CASE WHEN n % 100003 = 0 THEN 'rare' WHEN n % 9 < 4 THEN 'common' ELSE 'type.' || (n % 19) END AS type,
    CASE WHEN n % 100019 = 0 THEN ',rare,' WHEN n % 7 < 2 THEN ',common,' ELSE '' END AS channels
FROM numbers;

INSERT INTO events (key, id, stream, type, idempotency_key, ordering_key, deliver_at, channels, direct, trace, suspect, size, arrival, body)
SELECT plan.at << 21, 'evt_0' || {time in base 32} || '0000000000000000', (SELECT stream FROM endpoints WHERE key = endpoint),
    type, CASE WHEN n % 10 = 0 THEN 'key-' || n ELSE '' END, '', 0, channels, FALSE, '', FALSE, size, arrival, body
FROM plan CROSS JOIN seed;

INSERT INTO idempotency_keys (idempotency_key, stream, event, event_id, digest)
SELECT idempotency_key, stream, key, id, arrival FROM events WHERE idempotency_key <> '';

-- 1% are dead letters, 0.5% are cancelled, and a few wait for a retry.
INSERT INTO deliveries (event, endpoint, started, attempts, due, status, reason, type, channels)
SELECT at << 21, endpoint, at, 1, CASE WHEN n % 10007 = 1 THEN at + 2592000000 END,
    CASE WHEN n % 10007 = 1 THEN 'PENDING' WHEN n % 101 = 0 THEN 'FAILED' WHEN n % 199 = 0 THEN 'CANCELLED' ELSE 'COMPLETED' END,
    CASE WHEN n % 10007 = 1 THEN '' WHEN n % 101000 = 0 THEN 'expired' WHEN n % 101 = 0 THEN 'exhausted' WHEN n % 199 = 0 THEN 'filtered' ELSE '' END,
    CASE WHEN n % 101 = 0 THEN type END, CASE WHEN n % 101 = 0 THEN channels END
FROM plan;

-- The paused endpoint is owed 100,000 events from the middle of the period, which its neighbours have had.
INSERT INTO deliveries (event, endpoint, started, due)
SELECT at << 21, (SELECT key FROM endpoints WHERE id = 't0-9'), at, at FROM plan WHERE n > {events} / 2 AND n % 20 < 14 LIMIT 100000;

INSERT INTO attempts (event, endpoint, number, started_at, duration, status_code, error, exchange)
SELECT plan.at << 21, endpoint, 1, plan.at, 20, CASE WHEN n % 101 = 0 THEN 500 ELSE 200 END, CASE WHEN n % 101 = 0 THEN 'status 500' ELSE '' END, arrival
FROM plan CROSS JOIN seed WHERE n % 101 = 0 OR n > {events} * 0.9;

INSERT INTO audit (at, token, token_name, action, subject, detail)
SELECT at, 'admin', '', 'delivery.replayed', 'dlv_' || n, '' FROM plan WHERE n % 50 = 0;

INSERT INTO stats (stream, span, at, events, successes, failures, dead, duration)
SELECT s.key, span, ((SELECT at FROM seed) / span - n) * span, 100, 99, 1, 1, 2000
FROM (SELECT n FROM plan WHERE n <= 1440) steps
CROSS JOIN (SELECT 60000 AS span UNION SELECT 3600000) spans
CROSS JOIN (SELECT 0 AS key UNION SELECT -1 UNION SELECT key FROM streams WHERE id = 't0') s
WHERE span = 60000 OR n <= 720 ON CONFLICT DO NOTHING;
COMMIT;
