# ./dev clients: generates the Python, TypeScript, Go and Java clients from openapi/openapi.yaml.

OPENAPI=$ROOT/openapi
CLIENTS=$OPENAPI/clients
GENERATORS=$TOOLS/generators
JAVA_CLIENT_CLASSPATH="$CLIENTS/java/target/classes:$CLIENTS/java/target/dependency/*"

generate_python() {
  # The generator formats with the ruff that it finds.
  PATH=$GENERATORS/bin:$PATH openapi-python-client generate --path "$OPENAPI/openapi.yaml" --meta setup \
    --config "$OPENAPI/generators/python.yaml" --output-path "$CLIENTS/python" --fail-on-warning
}

generate_typescript() {
  run_node openapi-typescript "$OPENAPI/openapi.yaml" --output "$CLIENTS/typescript/berth.d.ts" \
    --root-types --root-types-no-schema-prefix --default-non-nullable=false
}

generate_go() {
  mkdir "$CLIENTS/go"
  cp "$OPENAPI"/generators/go.{mod,sum} "$CLIENTS/go/"
  go -C "$CLIENTS/go" tool oapi-codegen -config "$OPENAPI/generators/go.yaml" "$OPENAPI/openapi.yaml" &&
    go -C "$CLIENTS/go" build
}

generate_java() {
  run_jar org.openapitools:openapi-generator-cli:7.27.0 generate --input-spec "$OPENAPI/openapi.yaml" \
    --config "$OPENAPI/generators/java.yaml" --output "$CLIENTS/java" &&
    mvn --batch-mode --file "$CLIENTS/java/pom.xml" compile "$MAVEN_DEPENDENCY_PLUGIN:copy-dependencies" \
      -DincludeScope=compile
}

generate_clients() {
  local language
  rm -rf "${CLIENTS:?}"/{python,typescript,go,java}
  for language in python typescript go java; do
    say "generating openapi/clients/$language"
    "generate_$language" </dev/null >"$TOOLS/generator.log" 2>&1 || fail_with_log "$TOOLS/generator" "failed"
  done
}

need_clients() {
  need_environment generators "$OPENAPI/generators/requirements.txt"
  need_node
  need_go
  need_java
  mkdir -p "$CLIENTS"
  once_for "$CLIENTS/.generated" "$TOOLS $(cat "$OPENAPI"/{openapi.yaml,generators/*} "${BASH_SOURCE[0]}" | fingerprint)" \
    generate_clients
}

cmd_clients() {
  local name
  need_clients
  echo "export PATH=$(quote "$GENERATORS/bin:$TOOLS/nodejs/bin:$TOOLS/go/bin${JAVA_HOME:+:$JAVA_HOME/bin}"):\"\$PATH\""
  print_export PYTHONPATH "$CLIENTS/python"
  print_export CLASSPATH "$JAVA_CLIENT_CLASSPATH"
  for name in CGO_ENABLED GOFLAGS GOCACHE GOPATH; do print_export "$name" "${!name}"; done
}
