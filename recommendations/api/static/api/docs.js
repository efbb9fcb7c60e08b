const reference = document.getElementById("reference");

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  // The default would send the schema's address to an outside validator.
  validatorUrl: null,
  requestInterceptor(request) {
    if (!request.headers.Authorization && ![undefined, "GET"].includes(request.method)) {
      request.headers["X-CSRFToken"] = reference.dataset.csrf;
    }
    return request;
  },
});
