# nginx with the filter in fetch mode, on port 8080, before the host `site`. From the project's root:
#
#   docker build --file nginx/Dockerfile .

FROM --platform=$BUILDPLATFORM rust:1.96.0-bookworm AS module
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN make module

# The module's own prebuilt release, which is one self-contained nginx.
FROM debian:bookworm-slim AS wasmx
ARG RELEASE=prerelease-0.6.0
ARG BUILD=wasmtime-x86_64-ubuntu22.04
ADD https://github.com/Kong/ngx_wasm_module/releases/download/$RELEASE/wasmx-$RELEASE-$BUILD.tar.gz /wasmx.tar.gz
RUN mkdir /wasmx && tar --extract --file /wasmx.tar.gz --strip-components 1 --directory /wasmx

FROM debian:bookworm-slim
COPY --from=wasmx /wasmx/nginx /usr/local/bin/nginx
COPY --from=module /src/dist/markgate.wasm /etc/markgate/
COPY nginx/nginx.conf /etc/markgate/
COPY nginx/markgate /etc/markgate/markgate
RUN sed -i -e 's|127.0.0.1:8080|8080|' -e 's|127.0.0.1:3000|site:3000|' /etc/markgate/nginx.conf \
    && useradd --uid 10001 --no-create-home markgate \
    && install --directory --owner markgate --mode 750 /run/markgate
USER 10001
EXPOSE 8080
STOPSIGNAL SIGQUIT
CMD ["nginx", "-p", "/run/markgate", "-c", "/etc/markgate/nginx.conf", "-e", "stderr", "-g", "daemon off;"]
