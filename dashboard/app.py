"""The script that Streamlit runs. `vowelstream dashboard` and `vowelstream demo` start it."""

if __name__ == "__main__":  # the process that raises visitors' cohorts imports this file too
    from vowelstream.dashboard.navigation import show

    show()
