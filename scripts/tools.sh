# Programs from conda-forge. Each set has its own prefix under TOOLS, so a command
# installs only what it needs.

TOOLS=$(absolute "$DEV_DIR/tools") # several clones may share it through a symbolic link
KUBERNETES_VERSION=1.34.3

packages_of() {
  case $1 in
    postgres) echo postgresql=18 ;;
    oldest-postgres) echo postgresql=14 ;;
    unsupported-postgres) echo postgresql=13 ;;
    prometheus) echo prometheus=2 ;;
    kubectl) echo "kubernetes-client=$KUBERNETES_VERSION" ;;
    helm) echo kubernetes-helm=4 ;;
    control-plane) echo "kubernetes-server=$KUBERNETES_VERSION etcd=3 openssl=3" ;;
    node) echo "kubernetes-node=$KUBERNETES_VERSION socat=1.8 coredns=1" ;;
    shellcheck) echo shellcheck=0.11 ;;
    python) echo python=3.12 ;;
    applications)
      echo "python=3.12 fastapi-core=0 uvicorn=0 onnxruntime=1.*=*cpu* tokenizers=0 huggingface_hub=1" \
        "pytorch-cpu=2 numpy=2 libblas=*=*openblas nomkl"
      ;;
    web-applications)
      echo "python=3.12 jupyterlab=4 gradio=6 pytz streamlit=1 grpcio=1 openai=2 libblas=*=*openblas nomkl"
      ;;
    ruff) echo ruff=0.14 ;;
    nodejs) echo nodejs=24 ;;
    go) echo go-nocgo=1.26 ;;
    java) echo "openjdk=21 maven=3" ;;
    skopeo) echo skopeo=1 ;;
    nginx) echo nginx=1 ;;
    minio) echo minio-server=2025 ;;
    curl) echo curl ;;
  esac
}

conda_client() {
  local client
  # A shell that was set up for conda may have the client only as a function and a variable.
  for client in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    if have "$client"; then
      echo "$client"
      return
    fi
  done
  die "a conda client is needed to install Postgres and the Kubernetes tools." \
    "Install micromamba ('brew install micromamba', or see https://mamba.readthedocs.io), mamba or conda"
}

# The prefix is part of the stamp, as conda writes it into programs: they do not survive a move.
tool_stamp() { echo "$(packages_of "$1") in $TOOLS/$1"; }
tool_is_current() { [[ $(read_if_exists "$TOOLS/$1/.installed") == "$(tool_stamp "$1")" ]]; }

install_tool() {
  local prefix=$TOOLS/$1 client packages
  client=$(conda_client)
  ((${#prefix} < 250)) || die "conda cannot install under so long a path; set BERTH_DEV_DIR to a shorter one"
  read -ra packages <<<"$(packages_of "$1")"
  say "installing ${packages[*]}"
  rm -rf "$prefix"
  "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" </dev/null >"$prefix.log" 2>&1 || fail_with_log "$prefix" "could not be installed"
  tool_stamp "$1" >"$prefix/.installed"
}

# need_tools SET...
need_tools() {
  local tool
  for tool; do
    tool_is_current "$tool" && continue
    lock "$TOOLS/lock"
    tool_is_current "$tool" || install_tool "$tool"
    unlock "$TOOLS/lock"
  done
}

need_curl() {
  have curl && return
  need_tools curl
  PATH=$PATH:$TOOLS/curl/bin
}

# link_clients DIR: kubectl and helm alone, for a PATH. Their prefixes hold other programs too.
link_clients() {
  need_tools kubectl helm
  mkdir -p "$1"
  ln -sf "$TOOLS/kubectl/bin/kubectl" "$TOOLS/helm/bin/helm" "$1/"
}
