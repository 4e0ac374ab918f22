# markgate beside compression, authorization and a cache: 127.0.0.1:10000 in front of a site on 127.0.0.1:3000.
#
#   make module && envoy -c envoy/filter-order.yaml
#
# Requests pass down `http_filters` and responses come back up. envoy.yaml explains the other settings,
# and has those that bound memory and label metrics.

static_resources:
  listeners:
    - name: markgate
      address:
        socket_address: { address: 127.0.0.1, port_value: 10000 }
      # In Envoy 1.36 it is the router that applies request_body_buffer_limit, and the cache bypasses the router.
      # There, this limit and the HTTP/2 stream window must be as large. Envoy 1.40 needs neither.
      per_connection_buffer_limit_bytes: 16777216
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: markgate
                use_remote_address: true
                # Rules about paths need these, or /a/../staff and //staff would get past them.
                normalize_path: true
                merge_slashes: true
                path_with_escaped_slashes_action: REJECT_REQUEST
                route_config:
                  virtual_hosts:
                    - name: site
                      domains: ["*"]
                      request_body_buffer_limit: 16777216
                      routes:
                        # markgate's rewrite makes Envoy choose the route again, so /drafts.md comes here too.
                        - match: { path: /drafts }
                          route: { cluster: origin }
                          typed_per_filter_config:
                            envoy.filters.http.rbac:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              # With no policy, nobody is allowed.
                              rbac: { rules: { action: ALLOW } }
                        - match: { prefix: / }
                          route: { cluster: origin, timeout: 0s }
                http_filters:
                  # 1. Compression. Here it reads the client's Accept-Encoding before markgate replaces it,
                  # and compresses the Markdown after markgate has counted it.
                  - name: envoy.filters.http.compressor
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.compressor.v3.Compressor
                      response_direction_config:
                        common_config:
                          # Envoy's default list lacks text/markdown. Envoy 1.40 warns that the field is deprecated.
                          content_type: [text/markdown, text/plain, text/html, text/css, text/javascript, application/json]
                      compressor_library:
                        name: gzip
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.compression.gzip.compressor.v3.Gzip

                  # 2. markgate. With md_suffix it turns /staff.md into /staff for everything below.
                  - name: markgate
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: markgate
                        allow_on_headers_stop_iteration: true
                        failure_policy: FAIL_RELOAD
                        reload_config: { backoff: { base_interval: 0.002s } }
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.StringValue
                          value: |
                            {"mode": "hold", "md_suffix": true}
                        vm_config:
                          runtime: envoy.wasm.runtime.v8
                          code:
                            local: { filename: dist/markgate.wasm }

                  # 3. Authorization; jwt_authn and ext_authz belong here too. Never give one `disabled: true` and
                  # enable it by route: Envoy settles that from the path as the client sent it.
                  - name: envoy.filters.http.rbac
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                      rules:
                        action: DENY
                        policies:
                          staff-page:
                            permissions:
                              - url_path: { path: { exact: /staff } }
                            principals:
                              - any: true

                  # 4. The cache. It holds only the origin's HTML, so one copy serves browsers and agents.
                  # It fetches by itself, so a route's redirect or prefix_rewrite no longer applies.
                  - name: envoy.filters.http.cache
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.cache.v3.CacheConfig
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.http.cache.simple_http_cache.v3.SimpleHttpCacheConfig

                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: origin
      load_assignment:
        cluster_name: origin
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 3000 }
