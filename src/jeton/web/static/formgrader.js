// On each of formgrader's lists.

// Formgrader is silent when a request fails, so a change could seem saved.
$(document).ajaxError((event, response, request) => {
  if (response.statusText === "abort") return;
  const cause = response.status ? response.responseText : "Is the server still running?";
  const outcome = request.type === "GET" ? "Not loaded." : "Not saved.";
  $("#failure").remove();
  $(".modal").modal("hide");
  $('<div id="failure" role="alert">').text(`${outcome} ${cause}`).appendTo("body");
});

// This server has no file browser, editor or kernel to link to.
linkTo = () => (index, element) => element;
