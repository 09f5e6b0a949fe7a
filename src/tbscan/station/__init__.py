"""The screening station: web page, DICOM receiver and SQLite store."""
