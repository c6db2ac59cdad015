# UNTESTED: this image has never been built.
#
# From the repository's root: docker build --file deploy/Dockerfile --tag paidonce .
# It has no PostgreSQL. Set DATABASE_URL, and mount a config at /app/paidonce.config.json.
FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY migrations migrations
COPY scripts scripts
COPY src src
# Pruning removes Apple's library, which is optional. With an App Store account, don't prune.
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY migrations migrations
USER node
EXPOSE 8400
# Not through npm or a shell, so that SIGTERM reaches paidonce.
ENTRYPOINT ["node", "dist/cli/main.js"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8400"]
