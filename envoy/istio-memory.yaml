# Has Istio's proxies drop clients that never read their Markdown. envoy.yaml explains the values.
# Apply this in the namespace of the pods that run markgate, and give those pods the annotation
#
#   sidecar.istio.io/bootstrapOverride: markgate-memory
apiVersion: v1
kind: ConfigMap
metadata:
  name: markgate-memory
data:
  # Istio merges this into its own bootstrap, which already limits connections.
  custom_bootstrap.json: |
    {
      "overload_manager": {
        "refresh_interval": "0.25s",
        "resource_monitors": [
          {
            "name": "envoy.resource_monitors.fixed_heap",
            "typed_config": {
              "@type": "type.googleapis.com/envoy.extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig",
              "max_heap_size_bytes": 1073741824
            }
          }
        ],
        "buffer_factory_config": {
          "minimum_account_to_track_power_of_two": 12
        },
        "actions": [
          {
            "name": "envoy.overload_actions.reset_high_memory_stream",
            "triggers": [
              {
                "name": "envoy.resource_monitors.fixed_heap",
                "scaled": {
                  "scaling_threshold": 0.25,
                  "saturation_threshold": 1
                }
              }
            ]
          },
          {
            "name": "envoy.overload_actions.reduce_timeouts",
            "triggers": [
              {
                "name": "envoy.resource_monitors.fixed_heap",
                "threshold": {
                  "value": 0.25
                }
              }
            ],
            "typed_config": {
              "@type": "type.googleapis.com/envoy.config.overload.v3.ScaleTimersOverloadActionConfig",
              "timer_scale_factors": [
                {
                  "timer": "HTTP_DOWNSTREAM_CONNECTION_IDLE",
                  "min_timeout": "1s"
                }
              ]
            }
          }
        ]
      }
    }
