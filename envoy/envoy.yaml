# Envoy 1.35 or later with markgate in hold mode: 127.0.0.1:10000 in front of a site on 127.0.0.1:3000.
#
#   make module && envoy -c envoy/envoy.yaml
#
# `make run` and the tests start from this file, with their own ports.

# A cap on open connections, without which Envoy warns at every start.
overload_manager:
  resource_monitors:
    - name: envoy.resource_monitors.global_downstream_max_connections
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig
        max_active_downstream_connections: 10000

static_resources:
  listeners:
    - name: markgate
      address:
        socket_address: { address: 127.0.0.1, port_value: 10000 }
      # Hold mode, setting 1 of 2. While headers are held, this bounds the body that the filter writes;
      # past it the client gets a 500. Keep it at three times max_html_bytes or more.
      per_connection_buffer_limit_bytes: 16777216
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: markgate
                # Envoy is the edge here, so a client's X-Forwarded-Proto is not believed.
                use_remote_address: true
                upgrade_configs:
                  - upgrade_type: websocket
                route_config:
                  virtual_hosts:
                    - name: site
                      domains: ["*"]
                      routes:
                        - match: { prefix: / }
                          # The default timeout would cut downloads and event streams after 15 s.
                          # A stalled response still ends, at the five-minute idle timeout.
                          route: { cluster: origin, timeout: 0s }
                http_filters:
                  - name: markgate
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: markgate
                        # Hold mode, setting 2 of 2. It lets the response headers wait for the body, so
                        # that they can carry the token count. Without it, hold mode hangs the request.
                        allow_on_headers_stop_iteration: true
                        # Should the module ever trap, later traffic passes unconverted. Under the default
                        # policy all of it would get a 503, browsers' included.
                        failure_policy: FAIL_OPEN
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.StringValue
                          value: |
                            {"mode": "hold"}
                        vm_config:
                          runtime: envoy.wasm.runtime.v8
                          code:
                            local: { filename: dist/markgate.wasm }
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    # Keep this last: `make run` and the tests append TLS and protocol settings to it.
    - name: origin
      type: LOGICAL_DNS
      # Tries IPv6 and IPv4, since a development server on `localhost` may listen on either.
      dns_lookup_family: ALL
      load_assignment:
        cluster_name: origin
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 3000 }
