"""Turn-taking as pure logic, with no access to clocks, threads or devices."""
