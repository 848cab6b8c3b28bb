-- Times are Unix milliseconds. The dialect fills in the words in braces.
-- What is written for every event has no foreign keys: each would cost a look-up.

-- +goose Up
CREATE TABLE installation (
    version  BIGINT NOT NULL,   -- counts changes to the configuration, in the order of their commits
    types_version BIGINT NOT NULL DEFAULT 0,  -- of the last change to event_types
    retained_from BIGINT NOT NULL DEFAULT 0,  -- retention has removed events before this time
    data_key {bytes} NOT NULL,  -- seals every config column, and is sealed by the encryption key
    settings {bytes} NOT NULL
);

CREATE TABLE streams (
    key        {identity},
    kind       TEXT NOT NULL,
    id         TEXT NOT NULL,
    version    BIGINT NOT NULL,
    removed    BOOLEAN NOT NULL DEFAULT FALSE,
    erased     BOOLEAN NOT NULL DEFAULT FALSE,  -- its events are gone too
    created_at BIGINT NOT NULL,
    config     {bytes} NOT NULL
);
CREATE UNIQUE INDEX streams_by_id ON streams (kind, id) WHERE NOT removed;
CREATE INDEX streams_to_erase ON streams (key) WHERE removed AND NOT erased;
CREATE INDEX streams_by_version ON streams (version);

CREATE TABLE endpoints (
    key        {identity},
    id         TEXT NOT NULL,
    stream     BIGINT NOT NULL,
    version    BIGINT NOT NULL,
    internal   BOOLEAN NOT NULL,
    removed    BOOLEAN NOT NULL,  -- the row stays while deliveries refer to it
    removed_at BIGINT NOT NULL DEFAULT 0,  -- when retention first saw that
    created_at BIGINT NOT NULL,
    paused     BOOLEAN NOT NULL DEFAULT FALSE,
    disabled   BOOLEAN NOT NULL DEFAULT FALSE,
    alias      TEXT NOT NULL DEFAULT '',
    config     {bytes} NOT NULL
);
CREATE INDEX endpoints_by_id ON endpoints (id);
CREATE UNIQUE INDEX endpoints_by_alias ON endpoints (stream, alias) WHERE alias <> '' AND NOT removed;
CREATE INDEX endpoints_removed ON endpoints (removed_at) WHERE removed;
CREATE INDEX endpoints_by_stream ON endpoints (stream, version);

-- A row for each endpoint, with what changes while it is in use.
CREATE TABLE health (
    endpoint         {integer} PRIMARY KEY,
    degraded         BOOLEAN NOT NULL DEFAULT FALSE,
    last_error       TEXT NOT NULL DEFAULT '',
    failing_since    BIGINT NOT NULL DEFAULT 0,
    failed_at        BIGINT NOT NULL DEFAULT 0,
    failed_event     BIGINT NOT NULL DEFAULT 0,       -- -1 once several have failed
    gone             BOOLEAN NOT NULL DEFAULT FALSE,  -- it is to be disabled
    new_dead         BIGINT NOT NULL DEFAULT 0,       -- dead letters that no alert has told of
    told_degraded    BOOLEAN NOT NULL DEFAULT FALSE,
    degraded_told_at BIGINT NOT NULL DEFAULT 0,
    dead_told_at     BIGINT NOT NULL DEFAULT 0,
    announcements    BIGINT NOT NULL DEFAULT 0,
    expires_at       BIGINT NOT NULL DEFAULT 0        -- of a pull endpoint, unless it is pulled
);
CREATE INDEX health_news ON health (endpoint) WHERE gone OR new_dead > 0 OR degraded <> told_degraded;
CREATE INDEX health_expiring ON health (expires_at) WHERE expires_at > 0;

CREATE TABLE event_types (
    key         {identity},
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    version     TEXT NOT NULL,
    schema      {bytes} NOT NULL,
    example     {bytes} NOT NULL,
    unenforced  BOOLEAN NOT NULL,
    deprecated  BOOLEAN NOT NULL,
    archived    BOOLEAN NOT NULL,
    created_at  BIGINT NOT NULL,
    updated_at  BIGINT NOT NULL
);

CREATE TABLE secret_usage (
    secret       TEXT PRIMARY KEY,
    stream       BIGINT NOT NULL,
    uses         BIGINT NOT NULL,
    last_used_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    key        {identity},
    id         TEXT NOT NULL UNIQUE,
    hash       {bytes} NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    stream     BIGINT NOT NULL,  -- 0 unless it is pinned
    endpoint   BIGINT NOT NULL,  -- 0 unless it pulls
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL   -- 0 for never
);

CREATE TABLE events (
    key             {integer} PRIMARY KEY,  -- sorts by the time of acceptance
    id              TEXT NOT NULL,
    stream          BIGINT NOT NULL,
    type            TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    ordering_key    TEXT NOT NULL,
    deliver_at      BIGINT NOT NULL,
    channels        TEXT NOT NULL DEFAULT '',  -- as ",a,b,"
    direct          BOOLEAN NOT NULL,  -- a test, for one endpoint alone
    erased          BOOLEAN NOT NULL DEFAULT FALSE,
    trace           TEXT NOT NULL,     -- a W3C traceparent, if traces are on
    suspect         BOOLEAN NOT NULL,  -- of being a replay
    size            INTEGER NOT NULL,
    arrival         {bytes} NOT NULL,  -- sealed: the headers of a received request
    body            {bytes} NOT NULL   -- its first part
);
CREATE INDEX events_by_stream ON events (stream, key);
CREATE INDEX events_by_type ON events (type, key, stream);

CREATE TABLE body_parts (
    event  BIGINT NOT NULL,
    number INTEGER NOT NULL,
    bytes  {bytes} NOT NULL,
    PRIMARY KEY (event, number)
);

-- Apart from events, because a key outlives its event.
CREATE TABLE idempotency_keys (
    idempotency_key TEXT NOT NULL,
    stream          BIGINT NOT NULL,
    event           BIGINT NOT NULL,
    event_id        TEXT NOT NULL,
    digest          {bytes} NOT NULL,
    repeats         BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (idempotency_key, stream)
) {clustered};

CREATE TABLE deliveries (
    event      BIGINT NOT NULL,
    endpoint   BIGINT NOT NULL,
    due        BIGINT,  -- NULL once it is finished
    line       BIGINT NOT NULL DEFAULT 0,  -- a hash of the ordering key; 0 if it is not ordered
    place      BIGINT NOT NULL DEFAULT 0,  -- in its line
    shape      INTEGER NOT NULL DEFAULT 0,
    started    BIGINT NOT NULL,
    generation INTEGER NOT NULL DEFAULT 0,
    attempts   INTEGER NOT NULL DEFAULT 0,
    failures   INTEGER NOT NULL DEFAULT 0,
    confirmed  BOOLEAN NOT NULL DEFAULT FALSE,
    status     TEXT NOT NULL DEFAULT 'PENDING',
    reason     TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (event, endpoint)
) {clustered};
CREATE INDEX deliveries_by_endpoint ON deliveries (endpoint, event);
CREATE INDEX deliveries_unfinished ON deliveries (endpoint, line, place, due, event) WHERE due IS NOT NULL;
-- A delivery that succeeds at once never enters these.
CREATE INDEX deliveries_by_status ON deliveries (status, event, endpoint) WHERE status <> 'PENDING' AND status <> 'COMPLETED';
CREATE INDEX deliveries_by_reason ON deliveries (reason, event, endpoint, status) WHERE reason <> '';
CREATE INDEX dead_letter_groups ON deliveries (endpoint, reason, event) WHERE status = 'FAILED';
CREATE INDEX dead_letters_by_endpoint ON deliveries (endpoint, event) WHERE status = 'FAILED';

CREATE TABLE attempts (
    event       BIGINT NOT NULL,
    endpoint    BIGINT NOT NULL,
    number      INTEGER NOT NULL,
    started_at  BIGINT NOT NULL,
    duration    INTEGER NOT NULL,
    status_code INTEGER NOT NULL,
    error       TEXT NOT NULL,
    exchange    {bytes} NOT NULL,  -- sealed: the URL, and the reply, which may repeat secrets
    PRIMARY KEY (event, endpoint, number)
) {clustered};

-- What transforms made.
CREATE TABLE outputs (
    event    BIGINT NOT NULL,
    endpoint BIGINT NOT NULL,
    body     {bytes} NOT NULL,
    PRIMARY KEY (event, endpoint)
);

CREATE TABLE nonces (
    nonce      TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

CREATE TABLE stats (
    stream    BIGINT NOT NULL,
    span      BIGINT NOT NULL,  -- a minute or an hour
    at        BIGINT NOT NULL,
    events    BIGINT NOT NULL,
    successes BIGINT NOT NULL,
    failures  BIGINT NOT NULL,
    dead      BIGINT NOT NULL,
    duration  BIGINT NOT NULL,
    PRIMARY KEY (stream, span, at)
) {clustered};
CREATE INDEX stats_by_age ON stats (span, at);

CREATE TABLE audit (
    key        {identity},
    at         BIGINT NOT NULL,
    token      TEXT NOT NULL,
    token_name TEXT NOT NULL,
    action     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    detail     TEXT NOT NULL
);
CREATE INDEX audit_by_subject ON audit (subject, key);

CREATE TABLE jobs (
    id             TEXT PRIMARY KEY,
    kind           TEXT NOT NULL,
    status         TEXT NOT NULL,
    stream         BIGINT NOT NULL,  -- 0 if it spans streams
    admin          BOOLEAN NOT NULL,
    selection      TEXT NOT NULL,
    matched        BIGINT NOT NULL,
    processed      BIGINT NOT NULL DEFAULT 0,
    after_event    BIGINT NOT NULL DEFAULT 0,
    after_endpoint BIGINT NOT NULL DEFAULT 0,
    created_at     BIGINT NOT NULL
);
CREATE INDEX jobs_running ON jobs (id) WHERE status = 'PROCESSING';

-- These two stay empty on SQLite.
CREATE TABLE nodes (
    key        {identity},
    number     INTEGER NOT NULL UNIQUE,  -- goes into the keys of its events
    name       TEXT NOT NULL,
    leaving    BOOLEAN NOT NULL DEFAULT FALSE,
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE slots (
    slot INTEGER PRIMARY KEY,  -- a free one has no row
    node BIGINT NOT NULL REFERENCES nodes ON DELETE CASCADE
);

{tuning}
