"""Debian's Chromium, driven as a person would use it: by the words on the page."""

import contextlib
import os

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from support.waiting import wait_until

SECONDS = 30


class Browser:
    def __init__(self, driver):
        self.driver = driver
        self.url = None

    def log_in(self, url, login=None):
        """The browser keeps the login for later addresses."""
        self.url = url
        self.driver.get(f"{url.replace('//', f'//{login}@') if login else url}/console")
        self.see(f"{login.split(':')[0]} @" if login else "Subjects")
        self.driver.execute_script("localStorage.clear()")
        return self

    def open(self, place):
        self.driver.get(f"{self.url}/console#/{place}")

    @property
    def text(self):
        return self.driver.execute_script(
            """return [document.body, ...[...document.querySelectorAll(".code")]
                .flatMap(host => [...host.shadowRoot?.children ?? []])].map(part => part.innerText).join()"""
        )

    def see(self, *texts):
        with contextlib.suppress(AssertionError):
            wait_until(lambda: all(text in self.text for text in texts), SECONDS)
        for text in texts:
            assert text in self.text, f"{text!r} is not in {self.text!r}"

    def miss(self, text):
        wait_until(lambda: text not in self.text, SECONDS)

    def rows(self):
        return self.driver.execute_script(
            """return [...document.querySelectorAll("tbody tr")]
                .map(row => [...row.cells].map(cell => cell.innerText.trim()))"""
        )

    def act(self, xpath, action):
        """On the last match, which is the one in a dialog if that is open."""

        def attempt():
            with contextlib.suppress(StaleElementReferenceException):
                for element in self.driver.find_elements(By.XPATH, xpath)[-1:]:
                    if element.is_enabled():
                        action(element)
                        return True

        wait_until(attempt, SECONDS)

    def click(self, words):
        self.act(
            f'(//a|//button|//label|//summary|//td)[normalize-space()="{words}" or @aria-label="{words}"]',
            lambda element: element.click(),
        )

    def fill(self, label, text):
        keys = Keys.CONTROL, "a", Keys.NULL, text
        self.act(f'//*[@aria-label = "{label}"]', lambda element: element.send_keys(*keys))

    def choose(self, label, value):
        self.act(
            f'//select[@aria-label = "{label}"][option/@value = "{value}"]',
            lambda element: Select(element).select_by_value(value),
        )

    def paste_schema(self, text):
        self.act('//*[contains(@class, "editor")]', lambda element: element.click())
        webdriver.ActionChains(self.driver).key_down(Keys.CONTROL).send_keys("a").key_up(
            Keys.CONTROL
        ).perform()
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})


@contextlib.contextmanager
def running_browser():
    options = webdriver.ChromeOptions()
    for argument in (
        "--headless",
        "--window-size=1280,900",
        "--disable-dev-shm-usage",
        "--disable-gpu",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(argument)
    if os.getuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root with it
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield Browser(driver)
