# The scaled deployment on one machine. Put POSTGRES_PASSWORD, LOOPWRIGHT_MODELS and your provider's key in .env.
x-loopwright: &loopwright
  build:
    context: .
    args: {EXTRAS: "${EXTRAS:-}"}
  init: true # Reaps what tool servers and parsers leave behind.
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://loopwright:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env, in letters and digits}@postgres/loopwright
    REDIS_URL: redis://redis:6379
  volumes: [data:/data]
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *loopwright
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  worker:
    <<: *loopwright
    command: [worker]
    deploy: {replicas: 2}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: loopwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, loopwright]
      interval: 2s
      retries: 30

  # Only a doorbell: it needs no volume.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  data:
  postgres:
