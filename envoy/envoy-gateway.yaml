# markgate on Envoy Gateway, turned on for one host. Set the Gateway's name, the image and the host, then,
# in the Gateway's namespace:
#
#   kubectl apply -f envoy/envoy-gateway.yaml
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
          url: registry.example.com/markgate:0.1.0
      # Should the module trap or fail to load, traffic passes unconverted. By default all of it would get a 5xx.
      failOpen: true
      # Leave md_suffix off where a SecurityPolicy guards only some paths: see docs/envoy.md.
      config:
        # Hold mode needs a flag that this resource does not have, and hangs without it.
        mode: stream
        enabled: false
        sites:
          - host: docs.example.com
            enabled: true
