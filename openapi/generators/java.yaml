generatorName: java
library: native
groupId: berth
artifactId: berth-client
invokerPackage: berth
apiPackage: berth.api
modelPackage: berth.model
additionalProperties:
  hideGenerationTimestamp: true
  # A later release may add a value to an enum.
  enumUnknownDefaultCase: true
globalProperties:
  apiTests: false
  modelTests: false
