"""The entry point for `streamlit run`."""

from playground_ui.shell import router

router.run_app()
