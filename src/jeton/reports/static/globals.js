// What formgrader's scripts expect of the page that they run in.
var base_url = "/formgrader";
var submission_id = document.head.dataset.submission;

// They wait for MathJax, which would come from another host. There is none to wait for.
var MathJax = { Hub: { Startup: { signal: { Interest() {} } } } };
