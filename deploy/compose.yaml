# UNTESTED: these services have never been started.
#
# In this folder, run `node ../dist/cli/main.js init`, fill in .env, and add POSTGRES_PASSWORD to it (letters and
# digits). Then run `docker compose up --build`. Put a proxy that does TLS in front of port 8400.
name: paidonce

x-paidonce: &paidonce
  build: { context: .., dockerfile: deploy/Dockerfile }
  env_file: .env
  environment:
    DATABASE_URL: postgres://paidonce:${POSTGRES_PASSWORD:?add it to .env}@database/paidonce
  volumes: ["./paidonce.config.json:/app/paidonce.config.json:ro"]
  depends_on: [database]
  read_only: true
  restart: unless-stopped
  # Outlasts the requests in hand (20 s) and then a slow handler (60 s).
  stop_grace_period: 90s

services:
  web:
    <<: *paidonce
    command: [serve, --role, web, --host, 0.0.0.0, --port, "8400"]
    ports: ["127.0.0.1:8400:8400"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8400/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 10s

  worker:
    <<: *paidonce
    command: [serve, --role, worker]

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: paidonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?add it to .env}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped

volumes:
  database:
