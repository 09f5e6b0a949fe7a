"""HTML pages, figures and DICOM results."""
