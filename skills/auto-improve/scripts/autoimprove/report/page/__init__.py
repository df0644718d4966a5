"""One page for every kind of run. The dashboard feeds it live; `report.html` carries its run inside."""
