# markgate on Envoy Gateway in hold mode, turned on for one host. Envoy Gateway's own configuration needs
# `extensionApis.enableEnvoyPatchPolicy: true`. Set the Gateway's name, the listener's, the image and the host, then,
# in the Gateway's namespace:
#
#   kubectl apply -f envoy/envoy-gateway-hold.yaml
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: markgate
spec:
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: eg
  wasm:
    - name: markgate
      code:
        type: Image
        image:
          # The Dockerfile's `plugin` target.
          url: registry.example.com/markgate:0.2.0
      # `true` could let HTML out as text/markdown after a trap. The patch below reloads the module instead.
      failOpen: false
      # Leave md_suffix off where a SecurityPolicy guards only some paths: see docs/envoy.md.
      config:
        # Requests for Markdown hang unless the patch below is in force.
        mode: hold
        enabled: false
        sites:
          - host: docs.example.com
            enabled: true
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyPatchPolicy
metadata:
  name: markgate
spec:
  targetRef:
    group: gateway.networking.k8s.io
    kind: Gateway
    name: eg
  type: JSONPatch
  # Each `name` is NAMESPACE/GATEWAY/LISTENER; with XDSNameSchemeV2 it is like tcp-80 for a listener and http-80 for
  # routes. The filter's name in `jsonPath` holds the namespace too. envoy.yaml explains the values.
  jsonPatches:
    - type: type.googleapis.com/envoy.config.listener.v3.Listener
      name: default/eg/http
      operation:
        op: add
        jsonPath: "..http_filters[?(@.name == 'envoy.filters.http.wasm/envoyextensionpolicy/default/markgate/wasm/0')]"
        path: /typed_config/config/failure_policy
        value: FAIL_RELOAD
    - type: type.googleapis.com/envoy.config.listener.v3.Listener
      name: default/eg/http
      operation:
        op: add
        jsonPath: "..http_filters[?(@.name == 'envoy.filters.http.wasm/envoyextensionpolicy/default/markgate/wasm/0')]"
        path: /typed_config/config/reload_config
        value: { backoff: { base_interval: 0.002s } }
    - type: type.googleapis.com/envoy.config.listener.v3.Listener
      name: default/eg/http
      operation:
        op: add
        jsonPath: "..http_filters[?(@.name == 'envoy.filters.http.wasm/envoyextensionpolicy/default/markgate/wasm/0')]"
        path: /typed_config/config/allow_on_headers_stop_iteration
        value: true
    - type: type.googleapis.com/envoy.config.route.v3.RouteConfiguration
      name: default/eg/http
      operation:
        op: add
        jsonPath: "$.virtual_hosts[*]"
        path: /request_body_buffer_limit
        value: 16777216
---
# The two sizes are Envoy Gateway's defaults, which keep slow clients cheap. The patch above lifts them for a
# held body. A Gateway takes one such policy, so if yours has one, leave this out.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: ClientTrafficPolicy
metadata:
  name: markgate
spec:
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: eg
  connection:
    bufferLimit: 32Ki
  http2:
    initialStreamWindowSize: 64Ki
  # A client that never reads keeps its Markdown in Envoy's memory for this long. The default is an hour.
  timeout:
    http:
      idleTimeout: 300s
