"""Each chart, defined once for the dashboard, report.html and `vowelstream plot`.

`catalogue` names the charts of a run, `export` saves one, and `page` sets them in an offline page.
"""
