import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Hits per month on one core. Prints the seconds taken, then each month and its count. */
public class HitsPerMonth {
  public static void main(String[] arguments) throws Exception {
    long started = System.nanoTime();
    Matcher month = Pattern.compile("\\[\\d+/(\\w+)/").matcher("");
    Map<String, Integer> hits = new HashMap<>();
    try (BufferedReader lines = Files.newBufferedReader(Path.of(arguments[0]))) {
      for (String line; (line = lines.readLine()) != null; ) {
        month.reset(line).find();
        hits.merge(month.group(1), 1, Integer::sum);
      }
    }
    System.out.println((System.nanoTime() - started) / 1e9);
    hits.forEach((name, count) -> System.out.println(name + " " + count));
  }
}
