# Has Envoy Gateway's proxies drop clients that never read their Markdown. envoy.yaml explains the values.
# Name this in the Gateway's `infrastructure.parametersRef`, or add `bootstrap` to the EnvoyProxy that you have.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyProxy
metadata:
  name: markgate
spec:
  bootstrap:
    type: JSONPatch
    jsonPatches:
      - op: add
        path: /overload_manager
        value:
          refresh_interval: 0.25s
          resource_monitors:
            - name: envoy.resource_monitors.fixed_heap
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig
                max_heap_size_bytes: 1073741824
            - name: envoy.resource_monitors.global_downstream_max_connections
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig
                max_active_downstream_connections: 50000
          buffer_factory_config: { minimum_account_to_track_power_of_two: 12 }
          actions:
            - name: envoy.overload_actions.reset_high_memory_stream
              triggers:
                - name: envoy.resource_monitors.fixed_heap
                  scaled: { scaling_threshold: 0.25, saturation_threshold: 1 }
            - name: envoy.overload_actions.reduce_timeouts
              triggers:
                - name: envoy.resource_monitors.fixed_heap
                  threshold: { value: 0.25 }
              typed_config:
                "@type": type.googleapis.com/envoy.config.overload.v3.ScaleTimersOverloadActionConfig
                timer_scale_factors:
                  - { timer: HTTP_DOWNSTREAM_CONNECTION_IDLE, min_timeout: 1s }
