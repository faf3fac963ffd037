project_name_override: berth-client
package_name_override: berth_client
# As classes, the members name and -name of one enum would clash.
literal_enums: true
# The generator has no YAML encoder, so such a body is sent as given.
content_type_overrides:
  application/yaml: application/octet-stream
