def test_the_openapi_page_makes_a_call_under_the_strict_policy_and_loads_nothing_from_elsewhere(stack, page):
    stack.sign_in(page)
    problems, addresses = [], []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: addresses.append(request.url))
    response = page.goto(f"{stack.url}/api/v1/")
    page.click("#operations-jobs-jobs_list button")
    page.click("text=Try it out")
    page.click("text=Execute")
    assert '"results"' in page.inner_text(".live-responses-table")
    assert "unsafe" not in response.headers["content-security-policy"]
    assert problems == []
    assert all(address.startswith((stack.url, "data:")) for address in addresses)
