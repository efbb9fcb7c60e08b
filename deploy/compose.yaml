# Reads PUBLIC_URL, SECRET_KEY and POSTGRES_PASSWORD from .env in this folder. See docs/deploy.md.
name: courserec

x-courserec: &courserec
  build: ..
  restart: unless-stopped
  env_file: .env
  # It holds the receipts of erasures, which must outlive a restore of the database.
  volumes: ["home:/var/lib/courserec"]
  environment:
    PUBLIC_URL: ${PUBLIC_URL:?}
    SECRET_KEY: ${SECRET_KEY:?}
    DATABASE_URL: postgres://courserec:${POSTGRES_PASSWORD:?}@postgres/courserec
    REDIS_URL: redis://redis/0
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *courserec
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/readyz')"]
  worker-short:
    <<: *courserec
    command: courserec worker --queues short
  worker-long:
    <<: *courserec
    command: courserec worker --queues long
    cpu_shares: 128
  beat:
    <<: *courserec
    command: courserec beat
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: courserec
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, localhost, -U, courserec]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  database:
  home:
