# docker build --target serve .    `markgate serve` with Chromium; the default
# docker build --target envoy .    Envoy with the filter, on port 10000, before the host `site`
# docker build --target plugin .   The OCI image that Istio and Envoy Gateway pull

# The module is the same for every architecture, so it is built on the builder's own.
FROM --platform=$BUILDPLATFORM rust:1.96.0-bookworm AS module
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN make module

# Both products look for a file of this name in the image's last layer.
FROM scratch AS plugin
COPY --from=module /src/dist/markgate.wasm /plugin.wasm

FROM envoyproxy/envoy:v1.40.2 AS envoy
COPY --from=module /src/dist/markgate.wasm /etc/markgate/markgate.wasm
COPY envoy/envoy.yaml /etc/envoy/envoy.yaml
RUN sed -i -e 's|127.0.0.1, port_value: 10000|0.0.0.0, port_value: 10000|' \
        -e 's|127.0.0.1, port_value: 3000|site, port_value: 3000|' \
        -e 's|dist/markgate.wasm|/etc/markgate/markgate.wasm|' /etc/envoy/envoy.yaml

FROM rust:1.96.0-bookworm AS program
WORKDIR /src
COPY . .
RUN cargo build --locked --release

# It writes only to /tmp, which holds the browsers' profiles, and to /dev/shm. Run it with --read-only.
FROM debian:bookworm-slim AS serve
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates chromium curl fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home markgate
COPY --from=program /src/target/release/markgate /usr/local/bin/markgate
USER 10001
ENV BIND_HOST=0.0.0.0 BIND_PORT=8090
EXPOSE 8090
HEALTHCHECK --interval=30s --timeout=25s CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:$BIND_PORT/health" || exit 1
# A closed browser's helpers pass to the first process, which must reap them.
ENTRYPOINT ["tini", "--", "markgate"]
CMD ["serve"]
