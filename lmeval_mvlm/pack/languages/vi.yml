code: vi
name: Vietnamese
aliases: [Tiếng Việt, vie, vie_Latn, vi_VN]
code_page: cp1258

prompt:
  hint: "Gợi ý:"
  question: "Câu hỏi:"
  options: "Các lựa chọn:"
  select: Vui lòng chọn đáp án đúng trong các lựa chọn trên.
  yes_no: Vui lòng trả lời có hoặc không.
  instruction_openers: [vui lòng, xin, hãy, trả lời]
  yes: [có]
  no: [không]
  short:
    hint: "Ngữ cảnh:"
    select: Hãy trả lời trực tiếp bằng chữ cái của một trong các lựa chọn đã cho.
    yes_no: Hãy trả lời câu hỏi bằng một từ hoặc cụm từ duy nhất.

sample:
  shapes: {circle: hình tròn, square: hình vuông, triangle: hình tam giác, star: ngôi sao, cross: chữ thập, arrow: mũi tên}
  colours: {red: đỏ, blue: xanh dương, green: xanh lá, yellow: vàng}
  which_shape: Trong ảnh là hình gì?
  which_colour: Hình này có màu gì?
  how_many: Có bao nhiêu hình tròn trong ảnh?
  chart_hint: Biểu đồ cho thấy kết quả của ba lần đo.
  tallest: Cột cao nhất có màu gì?
  shortest: Cột thấp nhất có màu gì?
  arrow_to: Mũi tên chỉ vào hình gì?
  arrow_from: Ở gốc mũi tên là hình gì?
  exists: Có {} trong ảnh không?
  count: Có đúng {} hình tròn trong ảnh không?
  left: Hình tròn có ở bên trái hình vuông không?
  right: Hình tròn có ở bên phải hình vuông không?
  colour: Hình này có màu {} không?
  title: Tiêu đề của áp phích này có phải là “{}” không?
  name: Tên dưới khuôn mặt này có phải là “{}” không?
  day: Ảnh có phải là phong cảnh ban ngày không?
  night: Ảnh có phải là phong cảnh ban đêm không?
  pyramid: Công trình trong ảnh có phải là kim tự tháp không?
  bridge: Công trình trong ảnh có phải là cây cầu không?
  rectangles: Bức tranh này có gồm các hình chữ nhật không?
  circles: Bức tranh này có gồm các hình tròn không?
  word: Từ trong ảnh có phải là “{}” không?
  stop: Ô tô có phải dừng ở đèn giao thông này không?
  go: Ô tô có được đi tiếp ở đèn giao thông này không?
  result: Kết quả phép tính trong ảnh có phải là {} không?
  water: Từ Latinh trong ảnh có nghĩa là “nước” không?
  fire: Từ Latinh trong ảnh có nghĩa là “lửa” không?
  output: Đoạn mã Python trong ảnh có in ra {} không?

reader:
  yes: [có]
  no: [không]
