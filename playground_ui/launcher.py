"""The `ngram-playground` command: `streamlit run` on this app, with any of Streamlit's flags."""

import os
import sys

from streamlit.web import cli

from playground_ui.runtime.assets import APP_DIRECTORY


def main() -> None:
    """Run the app with the command line's flags, on 127.0.0.1 by default."""
    # A flag overrides the environment, so `--server.address=0.0.0.0` still applies.
    os.environ.setdefault("STREAMLIT_SERVER_ADDRESS", "127.0.0.1")
    cli.main(["run", str(APP_DIRECTORY / "streamlit_app.py"), *sys.argv[1:]], prog_name="streamlit")


if __name__ == "__main__":
    main()
