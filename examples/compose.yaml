# Redis and four workers, built from a clone. See docs/workers.md.
name: recapkit

services:
  redis:
    image: redis:8
    command: [redis-server, --appendonly, "yes", --requirepass, "${RECAPKIT_QUEUE_PASSWORD:?Choose a password}"]
    # For other machines, put this one's private address in place of 127.0.0.1.
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["queue:/data"]
    restart: unless-stopped

  worker:
    build:
      context: ..
      dockerfile_inline: |
        FROM node:24-slim
        RUN apt-get update && apt-get install -y --no-install-recommends ffmpeg fonts-dejavu-core
        WORKDIR /recapkit
        COPY package.json package-lock.json tsconfig.json ./
        COPY scripts/*.js scripts/
        COPY scripts/engines/package*.json scripts/engines/
        COPY src src
        COPY prompts prompts
        COPY calibration calibration
        RUN npm ci
    command: [node, dist/cli/main.js, worker, --queue, "redis://redis:6379"]
    # The key goes only to OPENAI_BASE_URL, if that is set, and to OpenAI.
    environment: [RECAPKIT_QUEUE_PASSWORD, OPENAI_API_KEY, OPENAI_BASE_URL]
    # Video jobs need their files here at the coordinator's paths, such as:
    # volumes: ["/data:/data"]
    scale: 4
    depends_on: [redis]
    restart: unless-stopped
    stop_grace_period: 20s

volumes:
  queue:
