# markgate on an Istio ingress gateway, turned on for one host. Set the image and the host, then:
#
#   kubectl apply -f envoy/istio.yaml
apiVersion: extensions.istio.io/v1alpha1
kind: WasmPlugin
metadata:
  name: markgate
  namespace: istio-system
spec:
  selector:
    matchLabels:
      istio: ingressgateway
  # The Dockerfile's `plugin` target.
  url: oci://registry.example.com/markgate:0.1.0
  # Before Istio's authentication and authorization filters, bar CUSTOM ones.
  phase: AUTHN
  # Should the module trap or fail to load, traffic passes unconverted. By default all of it would get a 5xx.
  failStrategy: FAIL_OPEN
  pluginConfig:
    # Hold mode needs a flag that this resource does not have, and hangs without it.
    mode: stream
    enabled: false
    sites:
      - host: docs.example.com
        enabled: true
