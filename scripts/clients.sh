# A virtual environment with the vendor's Python clients, for the programs in tests/clients.

CLIENTS=$TOOLS/clients
CLIENT_REQUIREMENTS=$ROOT/tests/clients/requirements.txt

# The environment links to its Python, so it goes stale with that too.
clients_stamp() { tool_stamp python && cat "$CLIENT_REQUIREMENTS"; }
clients_are_current() { [[ $(recall "$CLIENTS/.installed") == "$(clients_stamp)" ]]; }

install_clients() {
  say "installing the Python clients"
  rm -rf "$CLIENTS"
  # With -I, nothing on the caller's PYTHONPATH passes for installed.
  {
    "$TOOLS/python/bin/python" -I -m venv "$CLIENTS" &&
      "$CLIENTS/bin/python" -I -m pip install --no-input --requirement "$CLIENT_REQUIREMENTS"
  } </dev/null >"$CLIENTS.log" 2>&1 || give_up "$CLIENTS" "could not be installed"
  clients_stamp >"$CLIENTS/.installed"
}

need_clients() {
  need_tools python
  clients_are_current && return
  lock "$CLIENTS.lock"
  clients_are_current || install_clients
  unlock "$CLIENTS.lock"
}
