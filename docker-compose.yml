# docker compose up --build                   Envoy on 10000, and `markgate serve` on 8090
# docker compose --profile nginx up --build   The same, and nginx on 8080

services:
  # The demo site. Put your own here, under this name and on port 3000.
  site:
    image: nginx:1.26-alpine
    configs:
      - { source: demo, target: /etc/nginx/conf.d/default.conf }
    volumes:
      - ./envoy/demo:/srv/demo:ro

  envoy:
    build: { context: ., target: envoy }
    depends_on: [site]
    ports: ["127.0.0.1:10000:10000"]

  nginx:
    profiles: [nginx]
    build: { context: ., dockerfile: nginx/Dockerfile }
    depends_on: [site]
    ports: ["127.0.0.1:8080:8080"]

  proxy:
    build: { context: ., target: serve }
    depends_on: [redis]
    networks: [default, cache]
    environment:
      REDIS_URL: redis://redis:6379
      # Lets it convert the demo site: curl http://127.0.0.1:8090/http://site:3000/
      ALLOW_HOSTS: site
    ports: ["127.0.0.1:8090:8090"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    # Chromium's sandbox needs a user namespace, which Docker's default seccomp profile refuses and this one allows.
    security_opt: ["no-new-privileges:true", "seccomp:./docker/seccomp.json"]
    # Above REQUEST_TIMEOUT plus PLAYWRIGHT_TIMEOUT, so that requests under way are answered.
    stop_grace_period: 40s

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    # Whoever can write to it decides what is served, so only the server can reach it.
    networks: [cache]

networks:
  cache:
    internal: true

configs:
  demo:
    content: |
      server {
          listen 3000;
          root /srv/demo;
          charset utf-8;
          location / { try_files $$uri $$uri.html $$uri/index.html =404; }
      }
