//! A recording as one HTML page, or as JUnit XML.
