// node http2.js CERTIFICATE TOKEN: serves HTTP/2 on loopback, prints its port, and tells each request if it had the token.
const [certificate, token] = process.argv.slice(2);
const read = (ending) => require("fs").readFileSync(certificate + ending);
const server = require("http2").createSecureServer({ cert: read(".pem"), key: read(".key") }, (request, response) => {
  const { authorization, "x-large": large = "" } = request.headers;
  let size = 0;
  request.on("data", (piece) => (size += piece.length));
  request.on("end", () => {
    response.setHeader("x-seen", authorization);
    response.addTrailers({ "grpc-status": "0" });
    response.end(`${authorization === "Bearer " + token ? "ok" : "no token"} ${size} ${large.length}\n`);
  });
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
