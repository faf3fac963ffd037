"""A Flask service that answers with Flask's version."""

from importlib.metadata import version

from flask import Flask

app = Flask(__name__)


@app.get("/")
def index():
    return f"Flask {version('flask')}"


app.run("0.0.0.0", 8080)
