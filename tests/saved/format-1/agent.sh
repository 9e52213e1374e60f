# Takes a note at each wake, and at the second day's noon sends a document with an error and then a sound one.
while read -r line; do
  case $line in
  *'"day":1,'*'"noon"'*) echo '{"document": "USING SPY PLAN late DO buy 1"}' ;;
  *'"rejected"'*) echo '{"document": "USING SPY 3dte WAKE noon atClockET 12:00 PLAN late budget 0.2R DO buy 10 STOP -2%"}' ;;
  *) echo '{"journal": "seen"}' ;;
  esac
done
