#include "greeter.mainspring.hpp"  // generated from greeter.hpp

int main() {
  mainspring::App app;
  app.add<Greeter>();
  return app.run();  // until Ctrl-C or SIGTERM, and then it drains
}
