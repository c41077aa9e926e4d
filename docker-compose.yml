# Put the four secrets in .env first: see docs/guides/deploying.md.
name: spanreview

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env  # Any further settings, such as SPANREVIEW_LLM_URL.
      required: false
  environment:
    DATABASE_URL: postgresql://spanreview:${POSTGRES_PASSWORD:?see docs/guides/deploying.md}@postgres:5432/spanreview
    REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/guides/deploying.md}@redis:6379/0
    SPANREVIEW_SECRET_KEY: ${SPANREVIEW_SECRET_KEY:?see docs/guides/deploying.md}
    SPANREVIEW_SIGNING_KEY: ${SPANREVIEW_SIGNING_KEY:?see docs/guides/deploying.md}
    SPANREVIEW_URL: ${SPANREVIEW_URL:-http://127.0.0.1:8000}
  # An erasure deletes the backups that upgrades made, so every service that can erase has them.
  volumes: ["backups:/data", "models:/home/spanreview/.cache"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-worker-health: &worker-health
  test: [CMD, spanreview, service, ping-worker]
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  migrate:
    <<: *app
    command: [spanreview, service, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  web:
    <<: *app
    command: [spanreview, service, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["${SPANREVIEW_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *app
    command: [spanreview, service, worker, --queue, work]
    stop_grace_period: 60s
    healthcheck: *worker-health

  io-worker:
    <<: *app
    command: [spanreview, service, worker, --queue, io]
    stop_grace_period: 60s
    healthcheck: *worker-health

  scheduler:
    <<: *app
    command: [spanreview, service, scheduler]
    healthcheck:
      test: [CMD, spanreview, service, ping-scheduler]
      interval: 60s
      timeout: 30s
      start_period: 60s

  postgres:
    image: postgres:18
    restart: unless-stopped
    # The last two keep failed statements, which can quote a document, out of the log.
    command:
      - postgres
      - --max_connections=300
      - --shared_buffers=256MB
      - --work_mem=16MB
      - --max_wal_size=2GB
      - --wal_init_zero=off
      - --wal_writer_delay=10ms
      - --random_page_cost=1.1
      - --jit=off
      - --autovacuum_naptime=15s
      - --autovacuum_vacuum_scale_factor=0.05
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: spanreview
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/guides/deploying.md}
      POSTGRES_INITDB_ARGS: --locale-provider=builtin --builtin-locale=C.UTF-8
    shm_size: 512mb
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP: while the image makes the database, a temporary server answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, spanreview]
      interval: 5s
      start_period: 60s

  redis:
    image: valkey/valkey:9
    restart: unless-stopped
    # It saves nothing: Postgres is the ledger, and lost messages are sent again.
    command: [valkey-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see docs/guides/deploying.md}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/guides/deploying.md}
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 5s

volumes:
  backups:
  models:
  postgres:
