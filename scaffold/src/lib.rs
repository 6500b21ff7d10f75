//! Makes a new project, from a model or an example.
