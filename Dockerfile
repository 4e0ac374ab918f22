# The OCI image that Istio and Envoy Gateway pull:
#
#   docker build --target plugin --tag registry.example.com/markgate:0.1.0 .

# The module is the same for every architecture, so it is built on the builder's own.
FROM --platform=$BUILDPLATFORM rust:1.96.0-bookworm AS module
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN make module

# Both products look for a file of this name in the image's last layer.
FROM scratch AS plugin
COPY --from=module /src/dist/markgate.wasm /plugin.wasm
