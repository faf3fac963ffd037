package: berth
output: berth.go
generate:
  client: true
  models: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
compatibility:
  always-prefix-enum-values: true
