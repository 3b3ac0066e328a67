"""One verdict and one page for a release: several products, each with its suites and devices."""
