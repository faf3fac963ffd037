# ./dev test --slow and ./dev record-release: the tests that need the last release or a large image.

LAST_RELEASE=85a5340
RELEASED=$DEV_DIR/released
EMBEDDING_MODEL=Xenova/all-MiniLM-L6-v2

# Cargo would take the release's crates for today's, so they cannot share a target directory.
# The release's starts with a copy of the dependencies that are compiled already.
copy_compiled_dependencies() {
  mkdir -p "$1/debug"
  tar --create --format posix --directory "$(target_dir)/debug" \
    --exclude '*berth*' --exclude 'quick-*' --exclude 'e2e-*' --exclude 'slow-*' .fingerprint build deps |
    tar --extract --directory "$1/debug"
}

build_release() {
  git -C "$ROOT" cat-file -e "$LAST_RELEASE^{commit}" 2>/dev/null ||
    die "the history has no commit $LAST_RELEASE, the last release; try 'git fetch --unshallow'"
  say "building the last release, $LAST_RELEASE"
  rm -rf "$RELEASED"
  mkdir -p "$RELEASED/src"
  git -C "$ROOT" archive "$LAST_RELEASE" | tar --extract --directory "$RELEASED/src"
  copy_compiled_dependencies "$RELEASED/target"
  # Those copies were compiled with today's profile, and with the features of dev-dependencies, which --examples turns on.
  sed -n '/^\[profile/,$p' "$ROOT/Cargo.toml" >"$RELEASED/profile.toml"
  (cd "$RELEASED/src" && cargo build --locked --workspace --bins --examples \
    --config "$RELEASED/profile.toml" --target-dir "$RELEASED/target")
  mv "$RELEASED/target/debug/berth" "$RELEASED/berth"
  rm -rf "$RELEASED/target"
}

need_release() {
  once_for "$RELEASED.built" "$LAST_RELEASE" build_release
  export BERTH_TEST_RELEASED_BINARY=$RELEASED/berth BERTH_TEST_RELEASED_CHART=$RELEASED/src/helm/berth
  export BERTH_TEST_PG_DUMP=$TOOLS/postgres/bin/pg_dump
}

finish_applications() {
  local prefix=$TOOLS/applications
  say "downloading $EMBEDDING_MODEL"
  {
    HF_HUB_DISABLE_TELEMETRY=1 "$prefix/bin/hf" download "$EMBEDDING_MODEL" \
      onnx/model_quantized.onnx tokenizer.json --local-dir "$prefix/model" &&
      # A pod cannot write bytecode, and would compile these anew at each start.
      "$prefix/bin/python" -I -c 'import fastapi, onnxruntime, tokenizers, torch._dynamo, uvicorn'
  } </dev/null >"$prefix.log" 2>&1 || fail_with_log "$prefix" "could not be completed"
}

# Python with FastAPI, an embedding model and PyTorch.
need_applications() {
  need_tools applications
  once_for "$TOOLS/applications/.finished" "$EMBEDDING_MODEL" finish_applications
}

# A pod cannot write bytecode, and would compile these anew at each start.
compile_web_applications() {
  local prefix=$TOOLS/web-applications
  GRADIO_ANALYTICS_ENABLED=False "$prefix/bin/python" -I -c \
    'import gradio, grpc, ipykernel.kernelapp, jupyterlab.labapp, openai, streamlit.web.cli, uvicorn' \
    </dev/null >"$prefix.log" 2>&1 || fail_with_log "$prefix" "could not be compiled"
}

# Python with JupyterLab, Gradio, Streamlit, grpcio and the openai SDK, and a browser for them.
need_web_applications() {
  need_tools web-applications
  once_for "$TOOLS/web-applications/.compiled" imports compile_web_applications
  export BERTH_TEST_WEB_PYTHON=$TOOLS/web-applications/bin/python
  need_node
  need_chromium
}

# publish_slow_images CLUSTER_DIR
publish_slow_images() {
  BERTH_TEST_RELEASED_IMAGE=$(testbed publish "$1" berth "$BERTH_TEST_RELEASED_BINARY")
  BERTH_TEST_PYTHON_IMAGE=$(testbed publish-python "$1" "$TOOLS/applications")
  BERTH_TEST_WEB_IMAGE=$(testbed publish-python "$1" "$TOOLS/web-applications")
  export BERTH_TEST_RELEASED_IMAGE BERTH_TEST_PYTHON_IMAGE BERTH_TEST_WEB_IMAGE
}

publish_released_builder() {
  BERTH_TEST_RELEASED_BUILDER=$(testbed publish "$TEST/cluster" buildah /usr/bin/buildah)
  export BERTH_TEST_RELEASED_BUILDER
}

prepare_for_slow_tests() {
  need_test_node
  run_cargo test --locked --workspace --no-run --test slow
  need_release
}

# run_slow_tests [TEST_ARGUMENT...]
run_slow_tests() {
  prepare_for_slow_tests
  need_applications
  need_web_applications
  need_metrics_server
  start_test_postgres "${TEST_POSTGRES[@]}"
  start_test_cluster
  publish_chart_images
  publish_slow_images "$TEST/cluster"
  publish_released_builder
  # shellcheck disable=SC2034 # is_selected reads it
  SELECTED=$(run_cargo test --locked --quiet --workspace --test slow -- --list "$@" | sed -n 's/: test$//p')
  if is_selected installs::; then
    need_index
    publish_languages_image
    prepare_installs
  fi
  export RUST_TEST_THREADS=${RUST_TEST_THREADS:-2}
  run_cargo_in_cluster test --workspace --test slow -- "$@" --skip chart_upgrade
  # This upgrade binds a role in each of Berth's namespaces, so no other test may be deleting its own.
  if is_selected chart_upgrade; then run_cargo_in_cluster test --workspace --test slow -- chart_upgrade; fi
  (($#)) || run_ipv6_test
}

# The chart's end-to-end test, in a cluster whose pods and Services have only IPv6 addresses.
run_ipv6_test() {
  stop_testbed "$TEST/cluster"
  TESTBED_IPV6=1 run_all_tests operations::chart::an_operator
  stop_testbed "$TEST/cluster"
}

cmd_record_release() {
  prepare_for_tests
  prepare_for_slow_tests
  start_test_postgres "${TEST_POSTGRES[@]}"
  start_test_cluster
  publish_released_builder
  run_cargo_in_cluster test --workspace --test slow record::
  cp "$(target_dir)"/tmp/release/* "$ROOT/tests/release/"
  say "recorded $LAST_RELEASE in tests/release"
}
